"""The API's routes for managing an earlier submission, and for the quota that is left."""

import json

from django.http.response import HttpResponseBase
from django.utils import timezone
from ninja import Field, Router, Schema

from shroom_platform.boards import entries
from shroom_platform.common.compression import unpack
from shroom_platform.submissions.uploads import open_boards
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import ApiUserRequest
from shroom_platform.web.api.replies import details_reply, quota_reply
from shroom_platform.web.api.schemas import refusals
from shroom_platform.web.http import download
from shroom_platform.web.receipts import received_at
from shroom_platform.web.submissions.forms import DetailsForm
from shroom_scoring.client.replies import QuotaList, SubmissionDetails

router = Router(tags=["Submissions"])

_CHANGED = {200: SubmissionDetails, **refusals(401, 403, 404, 422)}


class Tracks(Schema):
    tracks: list[str] = Field(
        default=[], description="Leave empty for all the submission's tracks."
    )


class Consent(Schema):
    force: bool = Field(
        default=False, description="Even if it is your only entry, with no quota left."
    )
    digest: str | None = Field(
        default=None, description="Confirms only the `plan` with this digest, from a refusal."
    )


class Details(Schema):
    system: str | None = None
    description: str | None = None
    answers: dict[str, str] = Field(
        default={}, description="By the questions' names. Empty erases one."
    )


# With these as defaults, a request needs no body.
_ALL_TRACKS, _NO_CONSENT, _NO_CHANGE = Tracks(), Consent(), Details()


@router.get(
    "/competitions/{slug}/quota",
    response={200: QuotaList, **refusals(401, 404)},
    summary="Say what your team may still upload",
)
def quota(request: ApiUserRequest, slug: str) -> QuotaList:
    """One item for each board that is open to your team. With no team, there is none."""
    competition = lookups.competition(request.auth, slug)
    team = team_of(request.auth, competition)
    boards = open_boards(team, lookups.boards(request.auth, competition), timezone.now())
    return QuotaList(quota=quota_reply(team, boards))


@router.get(
    "/submissions/{id}/file",
    response={200: None, **refusals(401, 404, 422)},
    summary="Download an upload as it was sent",
)
def submitted_file(request: ApiUserRequest, id: int) -> HttpResponseBase:
    found = lookups.submission(request.auth, id)
    return download(found.file_name, [unpack(found.upload.packed)])


@router.post("/submissions/{id}/choose", response=_CHANGED, summary="Make a submission count")
def choose(request: ApiUserRequest, id: int, body: Tracks = _ALL_TRACKS) -> SubmissionDetails:
    """This works until the deadline, in a phase where the chosen entry counts."""
    submission = lookups.own_submission(request.auth, id)
    entries.choose(submission, body.tracks, request.auth, received_at(request))
    return _as_it_is_now(request, id)


@router.post("/submissions/{id}/unchoose", response=_CHANGED, summary="Take a choice back")
def unchoose(request: ApiUserRequest, id: int, body: Tracks = _ALL_TRACKS) -> SubmissionDetails:
    """The team's last entry then counts again."""
    submission = lookups.own_submission(request.auth, id)
    entries.unchoose(submission, body.tracks, request.auth, received_at(request))
    return _as_it_is_now(request, id)


@router.post("/submissions/{id}/withdraw", response=_CHANGED, summary="Withdraw a submission")
def withdraw(request: ApiUserRequest, id: int, body: Consent = _NO_CONSENT) -> SubmissionDetails:
    """This works until the deadline. Its quota stays spent."""
    submission = lookups.own_submission(request.auth, id)
    plan = entries.plan_withdrawing(submission, request.auth, received_at(request))
    plan.apply(body.digest, yes=body.force)
    return _as_it_is_now(request, id)


@router.post("/submissions/{id}/edit", response=_CHANGED, summary="Edit a submission's details")
def edit(request: ApiUserRequest, id: int, body: Details = _NO_CHANGE) -> SubmissionDetails:
    """Whatever you leave out stays as it is. This works after the deadline too."""
    found = lookups.submission(request.auth, id)
    present = {"system": found.system, "description": found.description}
    changes = body.model_dump(exclude_none=True) | {"answers": json.dumps(body.answers)}
    details = DetailsForm(present | changes).checked_details()
    entries.describe_submission(found, *details, request.auth)
    return _as_it_is_now(request, id)


def _as_it_is_now(request: ApiUserRequest, id: int) -> SubmissionDetails:
    return details_reply(request.auth, lookups.submission(request.auth, id))
