from datetime import datetime
from typing import Literal

from django.utils import timezone
from ninja import Field, File, Form, Router, Schema, Status
from ninja.files import UploadedFile

from shroom_platform import lookups
from shroom_platform.site.api_auth import ApiUserRequest
from shroom_platform.site.api_schemas import Metrics, Problem, refusals
from shroom_platform.submissions.forms import UploadForm
from shroom_platform.submissions.models import Entry
from shroom_platform.submissions.models import Submission as StoredSubmission
from shroom_platform.submissions.uploading import submit

router = Router(tags=["Submissions"])


class UploadFields(Schema):
    phase: str = Field("", description="Needed only if the file leaves it in doubt.")
    track: str = Field("", description="Needed only if the file leaves it in doubt.")
    label_field: str = Field("", description="The field that holds your labels.")
    probability_field: str = Field("", description="The field that holds your probabilities.")
    system: str = Field("", description="Your system's name, shown on the boards.")
    description: str = Field("", description="For your team and the organizers.")
    answers: str = Field("", description="A JSON object of texts, kept with the submission.")


class SubmissionEntry(Schema):
    phase: str
    track: str
    status: str
    metrics: Metrics | None = Field(description="Null until it is scored.")
    signature: str | None
    error: str | None

    @classmethod
    def of(cls, entry: Entry) -> "SubmissionEntry":
        score = entry.score
        return cls(
            phase=entry.phase.slug,
            track=entry.split.track.slug,
            status=entry.status,
            metrics=entry.metrics,
            signature=(score.signature or None) if score else None,
            error=score.error if score and entry.status == "failed" else None,
        )


class Submission(Schema):
    id: int
    status: Literal["received", "queued", "scoring", "scored", "failed"]
    team: str | None
    system: str
    file_name: str
    received_at: datetime
    warnings: list[Problem]
    entries: list[SubmissionEntry]

    @classmethod
    def of(cls, stored: StoredSubmission) -> "Submission":
        return cls.model_validate(
            {
                "id": stored.pk,
                "status": stored.status,
                "team": stored.team.name if stored.team else None,
                "system": stored.system,
                "file_name": stored.file_name,
                "received_at": stored.received_at,
                "warnings": stored.warnings,
                "entries": [SubmissionEntry.of(entry) for entry in stored.entries.all()],
            }
        )


@router.post(
    "/competitions/{slug}/submissions",
    response={201: Submission, **refusals(401, 403, 404, 413, 422)},
    summary="Upload predictions",
)
def upload(
    request: ApiUserRequest, slug: str, file: File[list[UploadedFile]], fields: Form[UploadFields]
) -> Status[Submission]:
    """One file, a zip or several files. It is accepted whole, or refused with all its faults."""
    sending = UploadForm(fields.model_dump(), request.FILES).sending(timezone.now())
    return Status(201, Submission.of(submit(request.auth, lookups.competition(slug), sending)))


@router.get(
    "/submissions/{id}",
    response={200: Submission, **refusals(401, 404, 422)},
    summary="Get a submission's status and scores",
)
def submission(request: ApiUserRequest, id: int) -> Submission:
    return Submission.of(lookups.submission(request.auth, id))
