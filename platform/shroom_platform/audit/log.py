"""Writing to the audit log. Call it in the transaction that makes the change."""

from collections.abc import Mapping
from datetime import timedelta

from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_scoring.problems import printable, shorten

COMMAND_LINE = "(command line)"


def record(competition: Competition, by: User | None, topic: str, text: str) -> None:
    actor = by.username if by else COMMAND_LINE
    competition.events.create(actor=actor, topic=topic, text=printable(text))


def record_hourly(competition: Competition, by: User, topic: str, text: str) -> None:
    """For something that a person does page after page."""
    recent = competition.events.filter(happened_at__gt=timezone.now() - timedelta(hours=1))
    if not recent.filter(actor=by.username, text=text).exists():
        record(competition, by, topic, text)


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> str:
    """In words. Empty if there are none."""

    def shown(value: object) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return "none" if value in (None, "", []) else shorten(" ".join(text.split()), 80)

    return "; ".join(
        f"{key}: {f'{shown(before.get(key))} → ' if before else ''}{shown(after.get(key))}"
        for key in {**before, **after}
        if (before.get(key) or None) != (after.get(key) or None)
    )
