"""The API's routes for a competition's starter kit, and the files that its organizers attach."""

from django.http.response import HttpResponseBase
from ninja import Router

from shroom_platform.common.compression import unpack
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import ApiUserRequest
from shroom_platform.web.api.schemas import PageNumber, page_of, refusals
from shroom_platform.web.competitions import lookups as content
from shroom_platform.web.http import download, kit_download
from shroom_scoring.client.replies import Attachment, AttachmentList

router = Router(tags=["Data"])


@router.get(
    "/competitions/{slug}/files",
    response={200: AttachmentList, **refusals(401, 404, 422)},
    summary="List the attached files that you may download",
)
def attachments(request: ApiUserRequest, slug: str, page: PageNumber = 1) -> AttachmentList:
    competition = lookups.competition(request.auth, slug)
    found, next_page = page_of(content.attachments(request.auth, competition), page)
    files = [Attachment(id=each.pk, name=each.name) for each in found]
    return AttachmentList(files=files, next_page=next_page)


@router.get(
    "/competitions/{slug}/files/{id}",
    response={200: None, **refusals(401, 404, 422)},
    summary="Download an attached file",
)
def attachment(request: ApiUserRequest, slug: str, id: int) -> HttpResponseBase:
    file = content.attachment(request.auth, lookups.competition(request.auth, slug), id)
    return download(file.name, [unpack(file.packed)])


@router.get(
    "/competitions/{slug}/kit",
    response={200: None, **refusals(401, 404)},
    summary="Download the starter kit",
)
def kit(request: ApiUserRequest, slug: str) -> HttpResponseBase:
    """A zip with the released data, a sample upload, a script and a notebook."""
    return kit_download(request, request.auth, content.competition_with_kit(request.auth, slug))
