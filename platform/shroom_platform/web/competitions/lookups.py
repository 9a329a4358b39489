"""Fetching and authorizing for the home page and a competition's public pages."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Annotator, Attachment, Competition, Page
from shroom_platform.web import lookups


def annotator_roles(viewer: Viewer) -> list[Annotator]:
    """Return the viewer's roles as an annotator, even in competitions that aren't launched."""
    if not isinstance(viewer, User):
        return []
    return list(viewer.annotating.select_related("competition"))


def page(competition: Competition, slug: str) -> Page:
    return get_object_or_404(competition.pages, slug=slug)


def attachments(viewer: Viewer, competition: Competition) -> list[Attachment]:
    """Return the attached files that the viewer may download."""
    files = competition.attachments.defer("packed")
    return [file for file in files if permissions.can_get_attachment(viewer, file)]


def attachment(viewer: Viewer, competition: Competition, pk: int) -> Attachment:
    found = get_object_or_404(competition.attachments, pk=pk)
    if not permissions.can_get_attachment(viewer, found):
        raise Http404
    return found


def competition_with_kit(viewer: Viewer, slug: str) -> Competition:
    """Return a competition, if the viewer may download its data and so its starter kit."""
    found = lookups.competition(viewer, slug)
    if not permissions.can_download(viewer, found):
        raise Http404
    return found
