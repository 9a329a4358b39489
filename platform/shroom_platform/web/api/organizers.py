"""The API's routes for organizers. Each takes the plan and the permission of its page."""

from dataclasses import asdict

from django.conf import settings
from django.http.response import HttpResponseBase
from ninja import Field, File, Form, Router, Schema
from ninja.files import UploadedFile

from shroom_platform.common.capped.pool import refuse_if_too_costly
from shroom_platform.common.compression import from_uploads
from shroom_platform.datasets.images.archives import Source
from shroom_platform.organizing import commands
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.reports.models import Report
from shroom_platform.reports.paper.scope import ReportChoices, privacy_warning, scope_of
from shroom_platform.reports.tasks import download_report, request_report
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import ApiUserRequest
from shroom_platform.web.api.schemas import refusals
from shroom_platform.web.http import download
from shroom_scoring.client import replies
from shroom_scoring.client.organizers import Consent
from shroom_scoring.numbers import DECIMALS, MOST_DECIMALS
from shroom_scoring.problems import refusal
from shroom_scoring.tasks import parse_task

router = Router(tags=["Organizing"])

_ROOT = "/competitions/{slug}/organize"
_REFUSED = refusals(401, 404, 413, 422)


class PlanFields(Schema):
    dry_run: bool = Field(default=False, description="Save nothing, and only return the plan.")
    force: bool = Field(default=False, description="Confirm whatever follows from the change.")
    digest: str | None = Field(default=None, description="Confirm only the plan with this digest.")

    def consent(self) -> Consent:
        return Consent(self.dry_run, self.force, self.digest)


class ImportFields(PlanFields):
    """The options of `shroom import`."""

    split: str = ""
    track: str = ""
    open: bool = False
    public_share: float | None = None
    replace: bool = False
    only_given_rows: bool = False
    skip_broken_rows: bool = False
    task: str = Field(default="", description="The text of a task file.")


class ApplyFields(PlanFields):
    paths: list[str] = Field(default=[], description="The `path` of each of the `attachments`.")


class ApproveFields(PlanFields):
    teams: list[str] = []
    all: bool = Field(default=False, description="Everyone who waits, whatever their team.")


class PublishFields(PlanFields):
    release_gold: bool = False
    follow: bool = Field(default=False, description="Open a post-evaluation phase.")


class ReportFields(Schema):
    phase: str = ""
    tracks: list[str] = []
    decimals: int = Field(default=DECIMALS, ge=1, le=MOST_DECIMALS)


# With these as defaults, a request needs no body.
_NO_TEAMS, _UNCONFIRMED, _WHOLE_REPORT = ApproveFields(), PublishFields(), ReportFields()


@router.post(f"{_ROOT}/import", response={200: replies.ImportPlan, **_REFUSED})
def import_files(
    request: ApiUserRequest,
    slug: str,
    fields: Form[ImportFields],
    file: File[list[UploadedFile] | None] = None,
    images: File[list[UploadedFile] | None] = None,
) -> replies.ImportPlan:
    """Import splits or archives of images. For an admin, a new competition is created."""
    lookups.require_importer(request.auth, slug)
    if not file and not images:
        raise refusal("bad-request", "Send a file or some images.")
    files = [from_uploads([each]) for each in file or ()]
    for each in files:
        refuse_if_too_costly(each.content, settings.LIMITS)
    options = fields.model_dump(exclude={"task", *PlanFields.model_fields})
    return commands.import_files(
        ImportChoices(slug, **options),
        files or None,
        [Source(str(each.name), each) for each in images or ()],
        parse_task(fields.task) if fields.task else None,
        request.auth,
        fields.consent(),
    )


@router.post(f"{_ROOT}/apply", response={200: replies.CompetitionPlan, **_REFUSED})
def apply_file(
    request: ApiUserRequest,
    slug: str,
    fields: Form[ApplyFields],
    file: File[UploadedFile | None] = None,
    attachments: File[list[UploadedFile] | None] = None,
) -> replies.CompetitionPlan:
    """Apply a competition file. For an admin, a new competition is created."""
    lookups.require_importer(request.auth, slug)
    if file is None:
        raise refusal("bad-request", "Send the competition's file.")
    sent = {path: each.read() for path, each in zip(fields.paths, attachments or (), strict=False)}
    return commands.apply(from_uploads([file]), sent, request.auth, fields.consent(), only=slug)


@router.get(f"{_ROOT}/export", response={200: None, **_REFUSED})
def export_competition(request: ApiUserRequest, slug: str) -> HttpResponseBase:
    """Download the competition's file."""
    competition = lookups.organized_competition(request.auth, slug)
    return download(f"{slug}.toml", [export_file(competition).encode()], "application/toml")


@router.post(f"{_ROOT}/approve", response={200: replies.Plan, **_REFUSED})
def approve_teams(
    request: ApiUserRequest, slug: str, body: ApproveFields = _NO_TEAMS
) -> replies.Plan:
    """Admit the members of these teams who wait for approval."""
    competition = lookups.organized_competition(request.auth, slug)
    teams = None if body.all else body.teams
    return commands.approve(competition, teams, request.auth, body.consent())


@router.post(f"{_ROOT}/publish/{{phase}}", response={200: replies.Plan, **_REFUSED})
def publish_phase(
    request: ApiUserRequest, slug: str, phase: str, body: PublishFields = _UNCONFIRMED
) -> replies.Plan:
    """Make a phase's boards its official results."""
    competition = lookups.organized_competition(request.auth, slug)
    choices = {"release_gold": body.release_gold, "follow": body.follow}
    return commands.publish(competition, phase, request.auth, body.consent(), **choices)


@router.post(f"{_ROOT}/reports", response={200: replies.Report, **_REFUSED})
def start_report(
    request: ApiUserRequest, slug: str, body: ReportFields = _WHOLE_REPORT
) -> replies.Report:
    """Have a worker write the overview paper's report."""
    competition = lookups.organized_competition(request.auth, slug)
    choices = ReportChoices(**body.model_dump())
    scope_of(competition, choices)  # refuses a phase or track that it lacks
    report = request_report(competition, request.auth, choices)
    if report.choices != asdict(choices):
        raise refusal("busy", "A report with other choices is being written. Try again after it.")
    return _report_reply(report)


@router.get(f"{_ROOT}/reports/{{id}}", response={200: replies.Report, **_REFUSED})
def report_state(request: ApiUserRequest, slug: str, id: int) -> replies.Report:
    """Say whether a report is written."""
    return _report_reply(lookups.organized_report(request.auth, slug, id))


@router.get(f"{_ROOT}/reports/{{id}}/file", response={200: None, **_REFUSED})
def report_file(request: ApiUserRequest, slug: str, id: int) -> HttpResponseBase:
    """Download a report that is written."""
    report = lookups.organized_report(request.auth, slug, id)
    if report.archive is None:
        raise refusal("not-ready", "The report isn't written.")
    file = download_report(report, request.auth)
    return download(file.name, [file.content], "application/zip")


def _report_reply(report: Report) -> replies.Report:
    return replies.Report(
        id=report.pk,
        state=report.state,
        error=report.error,
        hidden=report.hidden,
        warning=privacy_warning(report.hidden),
    )
