"""The API's routes for uploading predictions and reading their scores."""

from ninja import Field, File, Form, Router, Schema, Status
from ninja.files import UploadedFile

from shroom_platform.access.submissions import visible_submissions
from shroom_platform.submissions.uploads import accept_upload, admit
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import ApiUserRequest
from shroom_platform.web.api.replies import details_reply, submission_reply
from shroom_platform.web.api.schemas import PageNumber, page_of, refusals
from shroom_platform.web.receipts import received_at
from shroom_platform.web.submissions.forms import UploadForm
from shroom_scoring.client.replies import SubmissionDetails, SubmissionList

router = Router(tags=["Submissions"])


class UploadFields(Schema):
    phase: str = Field("", description="Needed only if the file leaves it in doubt.")
    track: str = Field("", description="Needed only if the file leaves it in doubt.")
    label_field: str = Field("", description="The field that holds your labels.")
    probability_field: str = Field("", description="The field that holds your probabilities.")
    system: str = Field("", description="Your system's name, shown on the boards.")
    description: str = Field("", description="For your team and the organizers.")
    answers: str = Field("", description="A JSON object of texts, by the questions' names.")


@router.post(
    "/competitions/{slug}/submissions",
    response={201: SubmissionDetails, **refusals(401, 403, 404, 411, 413, 422, 429)},
    summary="Upload predictions",
)
def upload(
    request: ApiUserRequest, slug: str, file: File[list[UploadedFile]], fields: Form[UploadFields]
) -> Status[SubmissionDetails]:
    """One file, a zip or several files. It is accepted whole, or refused with all its faults."""
    user = request.auth
    competition = lookups.competition(user, slug)
    team = admit(user, competition)
    incoming = UploadForm(fields.model_dump(), request.FILES).incoming(received_at(request))
    return Status(201, details_reply(user, accept_upload(competition, team, user, incoming)))


@router.get(
    "/submissions/{id}",
    response={200: SubmissionDetails, **refusals(401, 404, 422)},
    summary="Get a submission's status and scores",
)
def submission(request: ApiUserRequest, id: int) -> SubmissionDetails:
    return details_reply(request.auth, lookups.submission(request.auth, id))


@router.get(
    "/competitions/{slug}/submissions",
    response={200: SubmissionList, **refusals(401, 404, 422)},
    summary="List your team's submissions",
)
def submissions(request: ApiUserRequest, slug: str, page: PageNumber = 1) -> SubmissionList:
    """The newest come first. An organizer gets those of every team."""
    competition = lookups.competition(request.auth, slug)
    found, next_page = page_of(visible_submissions(request.auth, competition), page)
    shown = [submission_reply(request.auth, each) for each in found]
    return SubmissionList(submissions=shown, next_page=next_page)
