"""Fetching and authorizing for the pages of splits and imports."""

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.bundles import views_in_bundle
from shroom_platform.access.gold import SplitView
from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Bundle, Competition
from shroom_platform.datasets.models import Split, StagedImport
from shroom_platform.submissions.models import Entry
from shroom_platform.web import lookups
from shroom_scoring.kinds.datapoints import Fields

MOST_ENTRIES_OFFERED = 200


def import_targets(user: User) -> list[Competition]:
    """Return the competitions that the user may import into. Only an admin may have none."""
    visible = lookups.competitions(user)
    organized = [each for each in visible if permissions.can_organize(user, each)]
    if not organized and not permissions.is_admin(user):
        raise Http404
    return organized


def staged_import(user: User, pk: int) -> StagedImport:
    return get_object_or_404(user.staged_imports, pk=pk)


def datapoint(view: SplitView, number: int) -> Fields:
    """Return the row of the split's datapoint with this number, counting from 1."""
    if not 1 <= number <= view.split.version.item_count:
        raise Http404
    row: Fields = view.rows().get(position=number - 1)
    return row


def recent_entries(user: User, split: Split) -> list[Entry]:
    """Return the newest entries whose predictions the user may see."""
    return list(_readable_entries(user, split).order_by("-pk")[:MOST_ENTRIES_OFFERED])


def readable_entry(user: User, split: Split, pk: str) -> Entry:
    """Return an entry whose predictions the user may see. `pk` is text from the query string."""
    if not (pk.isascii() and pk.isdigit()):
        raise Http404
    return get_object_or_404(_readable_entries(user, split), pk=pk)


def _readable_entries(user: User, split: Split) -> QuerySet[Entry]:
    entries = permissions.readable_entries(user, split).defer("packed")
    return entries.select_related("submission__team", "submission__baseline")


def downloadable_bundle(viewer: Viewer, competition: Competition, slug: str) -> Bundle:
    """Return a bundle, if the viewer may get it and it holds any data."""
    found = get_object_or_404(competition.bundles, slug=slug)
    if not permissions.can_get_bundle(viewer, found) or not views_in_bundle(found):
        raise Http404
    return found
