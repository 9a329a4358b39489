from django.urls import path

from shroom_platform.analysis.report import views as report
from shroom_platform.analysis.views import comparing, studies, submission

_BOARD = "competitions/<slug:slug>/leaderboards/<slug:phase>/<slug:track>"

urlpatterns = [
    path(f"{_BOARD}/compare/", comparing.compare, name="compare"),
    path(f"{_BOARD}/pairs/", comparing.pairs, name="pairs"),
    path(f"{_BOARD}/pilot/", studies.pilot_study, name="pilot"),
    path(f"{_BOARD}/insights/", studies.insights, name="insights"),
    path(
        "submissions/<int:pk>/analysis/", submission.submission_analysis, name="submission_analysis"
    ),
    path("competitions/<slug:slug>/organize/analysis/", report.analysis, name="analysis"),
    path("competitions/<slug:slug>/organize/reports/<int:pk>", report.report_file, name="report"),
]
