"""Under a competition's `organize/`."""

from django.urls import path

from shroom_platform.organizing import content, dashboard, phases, results, setup, teams

urlpatterns = [
    path("", dashboard.dashboard, name="organize"),
    path("settings/", setup.settings, name="settings"),
    path("competition.toml", setup.export, name="export_competition"),
    path("preview/", setup.preview, name="preview"),
    path("phases/", phases.phases, name="phases"),
    path("new-phase/", phases.edit_phase, name="new_phase"),
    path("phases/<slug:phase>/", phases.edit_phase, name="edit_phase"),
    path("phases/<slug:phase>/switch/", phases.switch_phase, name="switch_phase"),
    path("content/", content.content, name="content"),
    path("content/<slug:section>/", content.edit_content, name="new_content"),
    path("content/<slug:section>/<int:pk>/", content.edit_content, name="edit_content"),
    path("teams/", teams.teams, name="teams"),
    path("teams/<int:pk>/", teams.team, name="organized_team"),
    path("members/<int:pk>/", teams.decide_member, name="decide_member"),
    path("contacts.csv", teams.export_contacts, name="contacts"),
    path("results/", results.results, name="results"),
    path("results/<slug:phase>/", results.publishing, name="publishing"),
    path("submissions.zip", results.export_results, name="export_results"),
    path("log/", results.audit_log, name="audit_log"),
]
