"""What a task asks about each datapoint, and the cells in which files answer that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from shroom_scoring.files.cells import is_blank, to_number, to_records, to_structure
from shroom_scoring.files.table import plain_name

Value = str | int | float | bool
"""A label as a file or a task writes it."""

ANNOTATOR = ("annotator", "annotator_id", "worker_id", "rater")
"""The names of a field that says who voted."""
_VOTE = ("labels", "label", "hard_labels", "spans", "vote")
_TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """One `[[criteria]]` table of a task file. A subclass adds the keys of its type of answer."""

    name: str
    title: str = ""
    question: str = ""
    field: tuple[str, ...] = ()
    votes: str = ""
    usual_votes: int = 0

    @property
    def heading(self) -> str:
        """Its name as pages show it."""
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def sides(self) -> tuple[str, str]:
        """What pages call a unit that has the fault, and one that doesn't."""
        return "Hallucination", "No hallucination"

    @property
    def column(self) -> str:
        """The answer's column. If the gold has several, it is named after the criterion."""
        return self.field[0] if len(self.field) == 1 else self.name

    @property
    def gold_columns(self) -> tuple[str, ...]:
        """Every column that may hold a part of its gold."""
        return tuple(filter(None, (self.column, *self.field, self.votes)))

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        """Every column that may hold a part of a prediction."""
        return (self.name, *self.field)

    @property
    def has_votes(self) -> bool:
        return bool(self.votes)

    @property
    def has_sides(self) -> bool:
        """Whether the task says which answers are hallucinations, as curves and detectors need."""
        return True

    def conflict_with(self, stored: "Criterion") -> str:
        """Return what keeps it from using labels that were read with `stored`, or ""."""
        return ""

    def faults(self) -> Iterator[str]:
        """Yield a sentence for each of its keys that makes no sense."""
        yield from ()


HALLUCINATION = Criterion(name="hallucination")
"""The only criterion of a task that lists none, such as a task of spans."""


def value_key(value: object) -> float | str | None:
    """Return what is left of a cell without case, spacing and the way that a number is written."""
    if isinstance(value, str):
        return _text_key(value)
    return to_number(value)


@lru_cache(256)
def _text_key(text: str) -> float | str | None:
    if is_blank(text):
        return None
    if (number := to_number(text)) is not None:
        return number
    word = plain_name(text) or text.strip()
    return _TRUTHS.get(word, word)


def votes_by_annotator(cell: object) -> dict[str, Any] | None:
    """Read an object of votes by name, or a list of objects with a name and a vote each.

    A null is left out: Arrow gives every row every annotator, with null for those who didn't vote.
    Returns None for any other cell.
    """
    given = to_structure(cell)
    records = to_records(given, *ANNOTATOR)
    if records is not None:
        given = _by_name(records)
    if not isinstance(given, dict):
        return None
    return {name: vote for name, vote in given.items() if not is_blank(vote)}


def _by_name(records: list[Any]) -> dict[str, Any] | None:
    votes = {}
    for record in records:
        if not isinstance(record, dict):
            return None
        names = [str(record[key]) for key in ANNOTATOR if key in record]
        given = [record[key] for key in _VOTE if key in record]
        if not names or not given or names[0] in votes:
            return None
        votes[names[0]] = given[0]
    return votes
