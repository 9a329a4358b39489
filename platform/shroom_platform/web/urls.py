"""The site's addresses, and the view that answers each."""

from allauth.account import views as allauth
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.views.generic import RedirectView

from shroom_platform.web import errors
from shroom_platform.web.accounts import views as accounts
from shroom_platform.web.api.root import api
from shroom_platform.web.baselines import views as baselines
from shroom_platform.web.boards import views as boards
from shroom_platform.web.boards.views import entrants, export_overall, overall
from shroom_platform.web.competitions import views as competitions
from shroom_platform.web.datasets import imports
from shroom_platform.web.datasets import views as datasets
from shroom_platform.web.datasets.views import bundle, datapoint
from shroom_platform.web.operations import views as operations
from shroom_platform.web.operations.views import healthz
from shroom_platform.web.organizing.competitions import create
from shroom_platform.web.submissions import views as submissions
from shroom_platform.web.submissions.views import upload
from shroom_platform.web.teams import views as teams

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error

_competition_routes: list[URLPattern | URLResolver] = [
    path("", competitions.overview, name="overview"),
    path("pages/<slug:page>/", competitions.page, name="page"),
    path("terms/", competitions.terms, name="terms"),
    path("files/<int:pk>", competitions.attachment, name="attachment"),
    path("kit.zip", competitions.kit, name="kit"),
    path("team/", teams.team, name="team"),
    path("join/<str:invitation>/", teams.join, name="join"),
    path("data/", datasets.splits, name="splits"),
    path("data/<slug:bundle>.zip", bundle, name="bundle"),
    path("data/<slug:split>/<slug:track>/", datasets.browse, name="browse"),
    path("data/<slug:split>/<slug:track>/download", datasets.download_split, name="download"),
    path("data/<slug:split>/<slug:track>/<int:number>/", datapoint, name="datapoint"),
    path("submit/", upload, name="upload"),
    path("submissions/", submissions.history, name="history"),
    path("leaderboards/", boards.leaderboards, name="leaderboards"),
    path("teams/", entrants, name="entrants"),
    path("leaderboards/<slug:phase>/", overall, name="overall"),
    path(
        "leaderboards/<slug:phase>.<slug:extension>",
        export_overall,
        name="export_overall",
    ),
    path("leaderboards/<slug:phase>/<slug:track>/", boards.board, name="board"),
    path(
        "leaderboards/<slug:phase>/<slug:track>.<slug:extension>",
        boards.export_board,
        name="export_board",
    ),
    path("baselines/", baselines.baselines, name="baselines"),
    path("baselines/upload/", baselines.upload, name="upload_baseline"),
    path("baselines/runs/<int:pk>/", baselines.switch_run, name="switch_run"),
    path("baselines/runs/<int:pk>/models/", baselines.run_models, name="run_models"),
    path("", include("shroom_platform.web.images.urls")),
    path("organize/", include("shroom_platform.web.organizing.urls")),
]

_email_routes: list[URLPattern] = [
    path("confirm/", allauth.email_verification_sent, name="account_email_verification_sent"),
    path("confirm/<str:key>/", allauth.confirm_email, name="account_confirm_email"),
    path("forgot/", allauth.password_reset, name="account_reset_password"),
    path("forgot/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^forgot/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path(
        "forgot/done/",
        RedirectView.as_view(pattern_name="account_login"),
        name="account_reset_password_from_key_done",
    ),
]
if not settings.SENDS_EMAIL:
    _email_routes = []

urlpatterns = [
    path("", competitions.home, name="home"),
    path("help/", competitions.help_page, name="help"),
    path("client/<str:name>", competitions.wheel, name="wheel"),
    path("new/", create, name="create"),
    path("competitions/<slug:slug>/", include(_competition_routes)),
    path("submissions/<int:pk>/", submissions.submission, name="submission"),
    path("submissions/<int:pk>/file", submissions.submitted_file, name="submitted_file"),
    path("baselines/<int:pk>/", baselines.baseline, name="baseline"),
    path("baselines/<int:pk>/file", baselines.baseline_file, name="baseline_file"),
    path("baselines/<int:pk>/remove/", baselines.remove, name="remove_baseline"),
    path("import/", imports.import_splits, name="import"),
    path("import/<int:pk>/", imports.save_import, name="save_import"),
    path("accounts/", accounts.account, name="account"),
    path("accounts/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("accounts/download/", accounts.download_account, name="download_account"),
    path("accounts/delete/", accounts.delete_account, name="delete_account"),
    path("accounts/", include("shroom_platform.web.accounts.providers")),
    path("privacy/", accounts.privacy, name="privacy"),
    path("privacy/edit/", accounts.edit_privacy, name="edit_privacy"),
    path("accounts/email/", accounts.email, name="change_email"),
    path("accounts/reset/<str:secret>/", accounts.reset_link, name="reset_link"),
    path("accounts/", include(_email_routes)),
    path("accounts/signup/", allauth.signup, name="account_signup"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/password/", allauth.password_change, name="account_change_password"),
    path("accounts/password/set/", allauth.password_set, name="account_set_password"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("", include("shroom_platform.web.tasks.urls")),
    path("", include("shroom_platform.web.reports.urls")),
    path("", include("shroom_platform.web.annotation.urls")),
    path("api/v1/", api.urls),
    path("status/", operations.status, name="status"),
    path("healthz", healthz, name="healthz"),
    # Django's own login form has no limit on attempts, so sign-in goes through ours.
    path("django-admin/login/", login_required(errors.forbidden)),
    path("django-admin/", admin.site.urls),
]
