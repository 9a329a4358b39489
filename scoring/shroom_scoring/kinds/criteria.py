"""A yes-or-no question about each output, and the values that answer it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from shroom_scoring.files.cells import is_blank, to_list, to_number, to_structure
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.annotators import votes_by_annotator
from shroom_scoring.problems import quote

Value = str | int | float | bool

_TRUTHS = {"true": 1.0, "false": 0.0}
_PLAIN_ANSWERS: dict[object, bool] = {
    **dict.fromkeys((1.0, "yes", "y"), True),
    **dict.fromkeys((0.0, "no", "n"), False),
}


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


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """One `[[criteria]]` table of a task file. docs/tasks.md explains each key."""

    name: str
    title: str = ""
    question: str = ""
    field: tuple[str, ...] = ()
    yes: tuple[Value, ...] = (1, "yes")
    no: tuple[Value, ...] = (0, "no")
    probability: str = ""
    votes: str = ""
    usual_votes: int = 0

    @property
    def heading(self) -> str:
        """Its name as pages show it."""
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def column(self) -> str:
        """The one column that holds its answer. If the gold has several, that is its own name."""
        return self.field[0] if len(self.field) == 1 else self.name

    @property
    def probability_column(self) -> str:
        return self.probability or f"p({self.name})"

    @property
    def gold_columns(self) -> tuple[str, ...]:
        """Every column that may hold a part of its gold."""
        return tuple(filter(None, (self.column, *self.field, self.probability_column, self.votes)))

    @property
    def values(self) -> str:
        """The values that it takes, for a message."""
        return ", ".join(map(quote, (*self.yes, *self.no)))

    @cached_property
    def _answers(self) -> dict[object, bool]:
        return {value_key(value): value in self.yes for value in (*self.yes, *self.no)}

    def read(self, cell: object) -> bool | None:
        """Return whether a cell says yes, or None if it is in neither `yes` nor `no`."""
        return self._answers.get(value_key(cell))

    def read_votes(self, cell: object) -> list[bool] | None:
        """Read answers in a list or by annotator, without nulls. Return None for anything else."""
        given = to_structure(cell)
        named = votes_by_annotator(given)
        listed = to_list(given) if named is None else named.values()
        if listed is None:
            return None
        cells = [each for each in listed if isinstance(each, str) or not is_blank(each)]
        votes = [vote for each in cells if (vote := self.read(each)) is not None]
        return votes if len(votes) == len(cells) else None

    def prediction_reader(self, column: str) -> Callable[[object], bool | None]:
        """Return a function that reads the predicted answers in a column.

        Beside the task's values, it takes 1 and 0, true and false, and yes and no. The gold's own
        column doesn't take them where they would be ambiguous, as in one called "faithful".
        """
        is_golds = plain_name(column) in map(plain_name, self.field)
        is_named_after = plain_name(column) == plain_name(self.name)
        is_plain = self._answers.items() <= _PLAIN_ANSWERS.items()
        if is_named_after and not is_golds:
            answers = self._answers | _PLAIN_ANSWERS
        elif is_golds and not is_named_after and not is_plain:
            answers = self._answers
        else:
            answers = _PLAIN_ANSWERS | self._answers
        return lambda cell: answers.get(value_key(cell))

    def written(self, is_yes: bool) -> Value:
        """Return an answer as the task's files have it."""
        return self.yes[0] if is_yes else self.no[0]

    @property
    def names_itself(self) -> bool:
        """Whether its values say what they are about, as "Not Hallucination" does and "n" not."""
        return self.heading.casefold() in str(self.yes[0]).casefold()

    def word(self, is_yes: bool) -> str:
        """Return an answer as pages show it."""
        if self.names_itself:
            return str(self.written(is_yes))
        return "yes" if is_yes else "no"

    def verdict(self, is_yes: bool) -> str:
        """Return an answer so that it can stand alone, such as "Factual mistakes: yes"."""
        return self.word(is_yes) if self.names_itself else f"{self.heading}: {self.word(is_yes)}"
