"""The addresses of the analysis pages."""

from django.urls import path

from shroom_platform.web.reports import views

_BOARD = "competitions/<slug:slug>/leaderboards/<slug:phase>/<slug:track>"

urlpatterns = [
    path(f"{_BOARD}/compare/", views.compare, name="compare"),
    path(f"{_BOARD}/pairs/", views.pairs, name="pairs"),
    path(f"{_BOARD}/pilot/", views.pilot_study, name="pilot"),
    path(f"{_BOARD}/insights/", views.insights, name="insights"),
    path(
        "submissions/<int:pk>/analysis/",
        views.submission_analysis,
        name="submission_analysis",
    ),
    path("competitions/<slug:slug>/organize/analysis/", views.analysis, name="analysis"),
    path(
        "competitions/<slug:slug>/organize/reports/<int:pk>",
        views.report_file,
        name="report",
    ),
]
