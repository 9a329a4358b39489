"""What passes between a kind of task and the detectors that are its baselines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shroom_scoring.kinds.datapoints import Fields

Span = Sequence[int]
"""A start and an end, in code points. The end is not included."""


def word_spans(text: str, start: int = 0) -> list[Span]:
    """Return the spans of the words between whitespace, for a text that begins at `start`."""
    return [(start + word.start(), start + word.end()) for word in re.finditer(r"\S+", text)]


@dataclass(frozen=True, kw_only=True)
class Example:
    """A datapoint as detectors read it, whatever its kind. It has no gold."""

    key: str
    source: str
    output: str
    reference: str
    """The one text that the output is judged against: the source or the target."""
    words: Sequence[Span]
    """The words of the output that are judged."""
    sentences: Sequence[int] = ()
    """How many of those words each sentence has, where that is known."""
    target: str = ""
    task: str = ""
    checkpoint: str = ""
    source_language: str = ""
    tokens: Sequence[str] = ()
    """The output as the checkpoint's tokenizer writes it, where the data has that."""
    logits: Sequence[float] = ()
    """The checkpoint's logit for each of those tokens. Real data may have more or fewer."""


def with_generation(example: Example, columns: Fields) -> Example:
    """Add the tokens and logits in the columns that end in `output_tokens` and `output_logits`."""
    tokens = _list_in(columns, "output_tokens", str)
    logits = _list_in(columns, "output_logits", (int, float))
    return replace(example, tokens=tokens, logits=logits) if logits else example


def _list_in(columns: Fields, ending: str, types: type | tuple[type, ...]) -> Sequence[Any]:
    """Return a column's list if its values have these types, which no import has checked."""
    values = next((value for name, value in columns.items() if name.endswith(ending)), None)
    if isinstance(values, list) and all(isinstance(each, types) for each in values):
        return values
    return ()


@dataclass(frozen=True)
class Scored:
    """Examples with a detector's score for each, which is None where it has none."""

    examples: Sequence[Example]
    scores: Sequence[Any]
    gold: Sequence[Fields] = ()
    """Each example's gold. Only examples to fit on have it."""


@dataclass(frozen=True)
class Calibration:
    high_is_suspicious: bool = True
    flag_at: float | None = None
    """The method's own threshold, for when there is nothing to fit on."""
    per_task: bool = False


@dataclass(frozen=True)
class Predicted:
    rows: list[Fields]
    parameters: dict[str, str] = field(default_factory=dict)
    """The settings that go into the run's signature."""
    notes: list[str] = field(default_factory=list)
    """Sentences that explain how the rows were made."""
