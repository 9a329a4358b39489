"""Writing and reading the audit log."""

from collections.abc import Mapping
from datetime import timedelta
from difflib import SequenceMatcher

from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.models import TOPICS, Event
from shroom_platform.competitions.models import Competition
from shroom_scoring.problems import printable, shorten

COMMAND_LINE = "(command line)"
LONGEST_WHOLE = 80
CONTEXT_WORDS = 4
_PERSONAL = ("contact", "member_names")
"""The settings that hold people's names or addresses. The log says only that they changed."""
_UNSET: tuple[object, ...] = (None, "", [])


def record(
    competition: Competition, by: User | None, topic: str, text: str, about: User | None = None
) -> None:
    """Add a line to the audit log. For a command run on the server, `by` is None or has no id.

    The text never names an account: it says `ACCOUNT` for the one that it is `about`.
    Call it in the transaction that makes the change, so that both are saved or neither is.
    """
    competition.events.create(
        account_id=by.pk if by else None,
        actor="" if by and by.pk else COMMAND_LINE,
        topic=topic,
        text=printable(text),
        subject=about,
    )


def record_hourly(competition: Competition, by: User, topic: str, text: str) -> None:
    """Add a line to the audit log, unless the same person caused the same line in the last hour.

    This suits what a person does on page after page, such as reading hidden gold.
    """
    recent = competition.events.filter(happened_at__gt=timezone.now() - timedelta(hours=1))
    if not recent.filter(account_id=by.pk, text=text).exists():
        record(competition, by, topic, text)


def events_of(competition: Competition, topic: str = "") -> QuerySet[Event]:
    """Return the log's lines on a topic, newest first. An unknown topic gives all of them."""
    events = competition.events.select_related("account", "subject")
    return events.filter(topic=topic) if topic in TOPICS else events


def last_edit(competition: Competition) -> object:
    """Identify the latest change of the competition's rules or data, to key what is kept of them.

    It never returns to an earlier value, even when a change is undone.
    """
    edits = competition.events.filter(topic__in=("rules", "gold"))
    return edits.values_list("pk", "happened_at").first()


def describe_changes(before: Mapping[str, object], after: Mapping[str, object]) -> str:
    """Describe the settings that differ, as `name: old → new`, or return "" if none does.

    For something new, `before` is empty, and only the new values are given.
    """
    changes = []
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if old == new or (old in _UNSET and new in _UNSET) or not (before or new):
            continue
        if name in _PERSONAL:
            changes.append(f"{name}: changed")
        elif before:
            changes.append(f"{name}: {_describe_change(_as_text(old), _as_text(new))}")
        else:
            changes.append(f"{name}: {shorten(_as_text(new), LONGEST_WHOLE)}")
    return "; ".join(changes)


def _describe_change(old: str, new: str) -> str:
    """Show short texts whole. Of long ones, show each passage that differs, with its context."""
    if max(len(old), len(new)) <= LONGEST_WHOLE:
        return f"{old} → {new}"
    old_words, new_words = old.split(" "), new.split(" ")
    passages = []
    for group in SequenceMatcher(None, old_words, new_words).get_grouped_opcodes(CONTEXT_WORDS):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        was, now = _excerpt(old_words, old_start, old_end), _excerpt(new_words, new_start, new_end)
        passages.append(f"{was} → {now}")
    return " | ".join(passages)


def _excerpt(words: list[str], start: int, end: int) -> str:
    before = ["…"] if start > 0 else []
    after = ["…"] if end < len(words) else []
    return " ".join([*before, *words[start:end], *after])


def _as_text(value: object) -> str:
    """Return a setting on one line, with ¶ for a line break."""
    if value in _UNSET:
        return "none"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.replace("\n", " ¶ ")
