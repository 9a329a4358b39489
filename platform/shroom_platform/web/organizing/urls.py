"""The addresses under a competition's `organize/`."""

from django.urls import path

from shroom_platform.web.archive import archive
from shroom_platform.web.organizing import competitions, phases, results, teams

urlpatterns = [
    path("", competitions.dashboard, name="organize"),
    path("settings/", competitions.settings, name="settings"),
    path("competition.toml", competitions.export, name="export_competition"),
    path("preview/", competitions.preview, name="preview"),
    path("phases/", phases.phases, name="phases"),
    path("new-phase/", phases.edit_phase, name="new_phase"),
    path("phases/<slug:phase>/", phases.edit_phase, name="edit_phase"),
    path("phases/<slug:phase>/switch/", phases.switch_phase, name="switch_phase"),
    path("splits/<slug:split>/<slug:track>/", phases.split, name="organized_split"),
    path("content/", competitions.content, name="content"),
    path("content/<slug:section>/", competitions.edit_content, name="new_content"),
    path("content/<slug:section>/<int:pk>/", competitions.edit_content, name="edit_content"),
    path("teams/", teams.teams, name="teams"),
    path("teams/<int:pk>/", teams.team, name="organized_team"),
    path("members/<int:pk>/", teams.decide_member, name="decide_member"),
    path("contacts.csv", teams.export_contacts, name="contacts"),
    path("teams.csv", teams.export_teams, name="export_teams"),
    path("results/", results.results, name="results"),
    path("results/<slug:phase>/", results.publishing, name="publishing"),
    path("submissions.zip", results.export_results, name="export_results"),
    path("archive.zip", archive, name="archive"),
    path("log/", results.audit_log, name="audit_log"),
]
