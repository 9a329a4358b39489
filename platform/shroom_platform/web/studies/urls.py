"""The addresses of the analysis pages."""

from django.urls import path

from shroom_platform.web.studies import (
    board_views,
    comparison_views,
    report_views,
    submission_views,
)

_BOARD = "competitions/<slug:slug>/leaderboards/<slug:phase>/<slug:track>"

urlpatterns = [
    path(f"{_BOARD}/compare/", comparison_views.compare, name="compare"),
    path(f"{_BOARD}/pairs/", comparison_views.pairs, name="pairs"),
    path(f"{_BOARD}/pilot/", board_views.pilot_study, name="pilot"),
    path(f"{_BOARD}/insights/", board_views.insights, name="insights"),
    path(
        "submissions/<int:pk>/analysis/",
        submission_views.submission_analysis,
        name="submission_analysis",
    ),
    path("competitions/<slug:slug>/organize/analysis/", report_views.analysis, name="analysis"),
    path(
        "competitions/<slug:slug>/organize/reports/<int:pk>",
        report_views.report_file,
        name="report",
    ),
]
