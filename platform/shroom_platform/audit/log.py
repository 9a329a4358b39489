"""Writing and reading the audit log."""

from collections.abc import Mapping
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.models import TOPICS, Event
from shroom_platform.competitions.models import Competition
from shroom_scoring.problems import printable, shorten

COMMAND_LINE = "(command line)"


def record(competition: Competition, by: User | None, topic: str, text: str) -> None:
    """Add a line to the audit log. `by` is None for a command run on the server.

    Call it in the transaction that makes the change, so that both are saved or neither is.
    """
    actor = by.username if by else COMMAND_LINE
    competition.events.create(actor=actor, topic=topic, text=printable(text))


def record_hourly(competition: Competition, by: User, topic: str, text: str) -> None:
    """Add a line to the audit log, unless the same person caused the same line in the last hour.

    This suits what a person does on page after page, such as reading hidden gold.
    """
    recent = competition.events.filter(happened_at__gt=timezone.now() - timedelta(hours=1))
    if not recent.filter(actor=by.username, text=text).exists():
        record(competition, by, topic, text)


def events_of(competition: Competition, topic: str = "") -> QuerySet[Event]:
    """Return the log's lines on a topic, newest first. An unknown topic gives all of them."""
    if topic in TOPICS:
        return competition.events.filter(topic=topic)
    return competition.events.all()


def describe_changes(before: Mapping[str, object], after: Mapping[str, object]) -> str:
    """Describe the settings that differ, as `name: old → new`, or return "" if none does.

    For something new, `before` is empty, and only the new values are given.
    """
    changes = []
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old == new or not (old or new):
            continue
        if before:
            changes.append(f"{name}: {_short_text(old)} → {_short_text(new)}")
        else:
            changes.append(f"{name}: {_short_text(new)}")
    return "; ".join(changes)


def _short_text(value: object) -> str:
    if value in (None, "", []):
        return "none"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return shorten(" ".join(text.split()), 80)
