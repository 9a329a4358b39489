"""The API's routes for uploading predictions and reading their scores."""

from datetime import datetime
from typing import Literal

from django.utils import timezone
from ninja import Field, File, Form, Router, Schema, Status
from ninja.files import UploadedFile

from shroom_platform.access.submissions import EntryView, SubmissionView
from shroom_platform.accounts.models import User
from shroom_platform.submissions.models import Submission as StoredSubmission
from shroom_platform.submissions.uploading import accept_upload, admit
from shroom_platform.web import lookups
from shroom_platform.web.api.auth import ApiUserRequest
from shroom_platform.web.api.schemas import Problem, refusals
from shroom_platform.web.submissions.forms import UploadForm
from shroom_scoring.uncertainty.resampling import Interval, Metrics

router = Router(tags=["Submissions"])


class UploadFields(Schema):
    phase: str = Field("", description="Needed only if the file leaves it in doubt.")
    track: str = Field("", description="Needed only if the file leaves it in doubt.")
    label_field: str = Field("", description="The field that holds your labels.")
    probability_field: str = Field("", description="The field that holds your probabilities.")
    system: str = Field("", description="Your system's name, shown on the boards.")
    description: str = Field("", description="For your team and the organizers.")
    answers: str = Field("", description="A JSON object of texts, by the questions' names.")


class SubmissionEntry(Schema):
    phase: str
    track: str
    status: str
    metrics: Metrics | None = Field(description="Null until it is scored, and while it is hidden.")
    intervals: dict[str, Interval | None] | None = Field(description="Each metric's, at 95%.")
    signature: str | None
    error: str | None
    counts: bool | None = Field(
        description="Whether it is on the board. Null while that is hidden."
    )
    excluded: Literal["void", "withdrawn", "outdated", "disqualified"] | None

    @classmethod
    def of(cls, shown: EntryView) -> "SubmissionEntry":
        entry = shown.entry
        signature = shown.score.signature if shown.score else ""
        return cls.model_validate(
            {
                "phase": entry.phase.slug,
                "track": entry.split.track.slug,
                "status": entry.status,
                "metrics": shown.metrics,
                "intervals": shown.intervals,
                "signature": signature or None,
                "error": shown.error,
                "counts": shown.counts,
                "excluded": entry.exclusion,
            }
        )


class Submission(Schema):
    id: int
    status: Literal["received", "queued", "scoring", "scored", "failed"]
    team: str | None
    system: str
    description: str
    answers: dict[str, str]
    file_name: str
    received_at: datetime
    warnings: list[Problem]
    entries: list[SubmissionEntry]

    @classmethod
    def of(cls, viewer: User, stored: StoredSubmission) -> "Submission":
        view = SubmissionView.for_viewer(viewer, stored)
        return cls.model_validate(
            {
                "id": stored.pk,
                "status": stored.status,
                "team": stored.team.name if stored.team else None,
                "system": stored.system,
                "description": stored.description,
                "answers": stored.answers,
                "file_name": stored.file_name,
                "received_at": stored.received_at,
                "warnings": view.warnings,
                "entries": [SubmissionEntry.of(entry) for entry in view.entries],
            }
        )


@router.post(
    "/competitions/{slug}/submissions",
    response={201: Submission, **refusals(401, 403, 404, 411, 413, 422, 429)},
    summary="Upload predictions",
)
def upload(
    request: ApiUserRequest, slug: str, file: File[list[UploadedFile]], fields: Form[UploadFields]
) -> Status[Submission]:
    """One file, a zip or several files. It is accepted whole, or refused with all its faults."""
    received_at, user = timezone.now(), request.auth
    competition = lookups.competition(user, slug)
    team = admit(user, competition)
    incoming = UploadForm(fields.model_dump(), request.FILES).incoming(received_at)
    return Status(201, Submission.of(user, accept_upload(competition, team, user, incoming)))


@router.get(
    "/submissions/{id}",
    response={200: Submission, **refusals(401, 404, 422)},
    summary="Get a submission's status and scores",
)
def submission(request: ApiUserRequest, id: int) -> Submission:
    return Submission.of(request.auth, lookups.submission(request.auth, id))
