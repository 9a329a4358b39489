"""Notices on what was published from something that has changed since."""

from typing import Any

from django import template

from shroom_platform.boards import staleness
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import Board
from shroom_platform.submissions.models import Entry

register = template.Library()


@register.inclusion_tag("organizing/_since_publishing.html")
def republish_notice(phase: Phase) -> dict[str, Any]:
    """Tell organizers if the phase's official results are no longer as its boards stand."""
    return {"phase": phase, "changes": staleness.changes_since_publishing(phase)}


@register.filter
def gold_label(entry: Entry) -> str:
    """Say which version of the gold a scored entry's figures are on, if there is any doubt."""
    assert entry.score is not None
    return staleness.gold_label(Board(entry.phase, entry.split), entry.score.version)
