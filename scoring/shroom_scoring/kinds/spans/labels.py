"""Hard and soft spans, as gold and predictions both have them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.files.cells import is_blank, to_number, to_structure
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.probabilities import warn_if_out_of_range
from shroom_scoring.problems import quote

HARD, SOFT = "hard_labels", "soft_labels"
_SHAPES = {False: "[start, end] pairs", True: 'objects with "start", "end" and a finite "prob"'}


def read_labels(row: RowReader, hard_field: str = HARD, soft_field: str = SOFT) -> Fields | None:
    """Read a row's hard and soft spans. An absent field, but not an empty list, is derived."""
    cells = row.get(hard_field), row.get(soft_field)
    if all(map(is_blank, cells)):
        row.fault("no-spans", f"Rows with neither {quote(hard_field)} nor {quote(soft_field)}")
        return None
    hard = [] if is_blank(cells[0]) else read_spans(row, hard_field, cells[0], soft=False)
    soft = [] if is_blank(cells[1]) else read_spans(row, soft_field, cells[1], soft=True)
    if hard is None or soft is None:
        return None
    if is_blank(cells[0]):
        hard = [[start, end] for start, end, probability in soft if probability > 0.5]
    if is_blank(cells[1]):
        soft = [[start, end, 1.0] for start, end in hard]
    warn_if_out_of_range(row, (probability for _, _, probability in soft))
    return {HARD: hard, SOFT: soft}


def read_spans(row: RowReader, field: str, cell: object, *, soft: bool) -> list[list[Any]] | None:
    """Read `[start, end]` or `[start, end, probability]` spans, or return None after a fault.

    Empty spans are dropped.
    """
    given = to_structure(cell)
    spans: list[list[Any]] = []
    entries = given if isinstance(given, list) else [None]  # None is refused below
    for each in entries:
        start, end, probability = _span_numbers(each)
        if start is not None and start == end:
            continue
        if start is None or end is None or start % 1 or end % 1 or (soft and probability is None):
            text = f"Rows whose {quote(field)} is not a list of {_SHAPES[soft]}"
            row.fault("bad-span", text, quote(given if each is None else each))
            return None
        spans.append([int(start), int(end), probability] if soft else [int(start), int(end)])
    return spans


def _span_numbers(span: object) -> list[float | None]:
    """Return a span's start, end and probability, with None for any that isn't a number."""
    if isinstance(span, dict):
        span = [span.get(key) for key in ("start", "end", "prob")]
    numbers = [to_number(part) for part in span] if isinstance(span, list) else []
    return [*numbers, None, None, None][:3]


def outside(spans: list[list[Any]], length: int) -> Iterator[str]:
    """Yield a description of each span that isn't within a text of this length."""
    for start, end, *_ in spans:
        if not 0 <= start < end <= length:
            yield f"expected 0 ≤ start < end ≤ {length}, found [{start}, {end}]"


def marked(labels: Fields, length: int) -> NDArray[np.bool_]:
    """Return whether each character is inside a hard span."""
    characters = np.zeros(length, dtype=bool)
    for start, end in labels[HARD]:
        characters[start:end] = True
    return characters


def probabilities(labels: Fields, length: int) -> NDArray[np.float64]:
    """Return each character's probability. A later span overwrites an earlier one."""
    characters = np.zeros(length)
    for start, end, probability in labels[SOFT]:
        characters[start:end] = probability
    return characters
