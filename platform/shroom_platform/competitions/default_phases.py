"""Telling the phase that an import gives a split from an organizer's own."""

from shroom_platform.competitions.description import describe
from shroom_platform.competitions.models import Phase

_NOT_RULES = dict.fromkeys(("opens", "decimals"))
"""The settings in which a default phase may differ, and still be one."""


def is_default(phase: Phase) -> bool:
    """Whether the phase is as an import leaves it: named like its split, and with no rules."""
    if phase.slug != phase.split_slug:
        return False
    default = Phase(slug=phase.slug, split_slug=phase.split_slug)
    return describe(phase) | _NOT_RULES == describe(default) | _NOT_RULES
