"""Notices on what was published from something that has changed since."""

from typing import Any

from django import template

from shroom_platform.access.scores import unpublished_changes
from shroom_platform.access.submissions import EntryView
from shroom_platform.boards import staleness
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import Board

register = template.Library()


@register.inclusion_tag("organizing/_since_publishing.html", takes_context=True)
def republish_notice(context: template.RequestContext, phase: Phase) -> dict[str, Any]:
    """Tell organizers if the phase's official results are no longer as its boards stand."""
    return {"phase": phase, "changes": unpublished_changes(context.request.user, phase)}


@register.filter
def gold_label(shown: EntryView) -> str:
    """Say which version of the gold a scored entry's figures are on, if there is any doubt."""
    assert shown.score is not None
    return staleness.gold_label(Board(shown.entry.phase, shown.entry.split), shown.score.version)
