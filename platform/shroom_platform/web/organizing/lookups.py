"""Fetching and authorizing for the organizers' pages.

A function that takes a competition expects it from the `organizing` decorator, which has already
checked that the viewer organizes it.
"""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.common.declarations import suggested_values
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.forms import CONTENT_FORMS
from shroom_platform.teams.models import Member, Team
from shroom_platform.web import lookups


def new_competition(viewer: Viewer) -> Competition:
    """Return an unsaved competition for an admin to fill in."""
    if not permissions.is_admin(viewer):
        raise Http404
    return Competition(**suggested_values(Competition))


def previewable_competition(viewer: Viewer, slug: str) -> Competition:
    """Return a competition that the viewer organizes, even while they are previewing it."""
    found = lookups.competition(viewer, slug)
    if not permissions.is_organizer(viewer, found):
        raise Http404
    return found


def editable_copy(competition: Competition) -> Competition:
    """Return a second instance for a form to change, so that the page shows the saved settings."""
    return Competition.objects.get(pk=competition.pk)


def is_still_organized(viewer: Viewer, competition: Competition) -> bool:
    """Whether the competition exists and the viewer organizes it, after a change to either."""
    found = Competition.objects.filter(pk=competition.pk)
    return (found if permissions.is_admin(viewer) else found.filter(organizers=viewer.pk)).exists()


def phase(competition: Competition, slug: str) -> Phase:
    return get_object_or_404(competition.phases, slug=slug)


def team(competition: Competition, pk: int) -> Team:
    return get_object_or_404(competition.teams, pk=pk)


def team_exists(competition: Competition, pk: int) -> bool:
    return competition.teams.filter(pk=pk).exists()


def member(competition: Competition, pk: int) -> Member:
    return get_object_or_404(competition.members, pk=pk)


def content(competition: Competition, section: str, pk: int | None) -> Any:
    """Return a page, announcement, file or question, or an unsaved one if `pk` is None."""
    if section not in CONTENT_FORMS:
        raise Http404
    form = CONTENT_FORMS[section]
    if pk is None:
        return form.new_in(competition)
    return get_object_or_404(form.stored_in(competition), pk=pk)
