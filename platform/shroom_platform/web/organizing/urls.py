"""The addresses under a competition's `organize/`."""

from django.urls import path

from shroom_platform.web.archive.views import archive
from shroom_platform.web.organizing import (
    content_views,
    dashboard_views,
    phase_views,
    result_views,
    setup_views,
    split_views,
    team_views,
)

urlpatterns = [
    path("", dashboard_views.dashboard, name="organize"),
    path("settings/", setup_views.settings, name="settings"),
    path("competition.toml", setup_views.export, name="export_competition"),
    path("preview/", setup_views.preview, name="preview"),
    path("phases/", phase_views.phases, name="phases"),
    path("new-phase/", phase_views.edit_phase, name="new_phase"),
    path("phases/<slug:phase>/", phase_views.edit_phase, name="edit_phase"),
    path("phases/<slug:phase>/switch/", phase_views.switch_phase, name="switch_phase"),
    path("splits/<slug:split>/<slug:track>/", split_views.split, name="organized_split"),
    path("content/", content_views.content, name="content"),
    path("content/<slug:section>/", content_views.edit_content, name="new_content"),
    path("content/<slug:section>/<int:pk>/", content_views.edit_content, name="edit_content"),
    path("teams/", team_views.teams, name="teams"),
    path("teams/<int:pk>/", team_views.team, name="organized_team"),
    path("members/<int:pk>/", team_views.decide_member, name="decide_member"),
    path("contacts.csv", team_views.export_contacts, name="contacts"),
    path("teams.csv", team_views.export_teams, name="export_teams"),
    path("results/", result_views.results, name="results"),
    path("results/<slug:phase>/", result_views.publishing, name="publishing"),
    path("submissions.zip", result_views.export_results, name="export_results"),
    path("archive.zip", archive, name="archive"),
    path("log/", result_views.audit_log, name="audit_log"),
]
