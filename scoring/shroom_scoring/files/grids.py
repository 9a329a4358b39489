"""Turn a grid of cells, as in a CSV file or a sheet, into a table."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, islice, takewhile
from typing import Any

from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.files.table import INDEX, Table, plain_name
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing, quote, refusal

Line = tuple[int, Sequence[Any]]
"""A line's number and its cells."""

HEADER_WITHIN = 30
_NAMES_JUDGED = 2_000
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Header:
    position: int
    known: int
    """How many of its cells are names that the reader was told to expect."""
    width: int


def without_blank_lines(lines: Iterable[Line]) -> Iterable[Line]:
    return (line for line in lines if not all(map(is_blank, line[1])))


def find_header(top: Sequence[Line], expected: Collection[str]) -> Header | None:
    """Find the line that names the columns. Titles and notes may come before it."""
    candidates = []
    for position, (_, cells) in enumerate(top):
        names = [_start(cell) for cell in islice(filterfalse(is_blank, cells), _NAMES_JUDGED)]
        known = sum(plain_name(str(name)) in expected for name in names)
        words = [name for name in names if not _is_mark(name)]
        if (words and all(map(_is_word, words))) or known > 1:
            candidates.append(Header(position, known, len(names) + is_blank(cells[0])))
    if any(header.known for header in candidates):
        return max(candidates, key=lambda header: (header.known, header.width))
    # Nothing familiar: take the widest line of words before the first line with a number. The
    # first rows may be all words too, but their labels come again further down.
    leading = [header for order, header in enumerate(candidates) if header.position == order]
    starts = [(number, cells[:_NAMES_JUDGED]) for number, cells in top]
    above = list(takewhile(lambda header: not _is_data(starts[header.position :]), leading))
    widest = max(above or leading, key=lambda header: header.width, default=None)
    is_one_column = above and widest and widest.width == 1 and len(leading) < len(top)
    # In a file of one column, a title is as wide as the header, so take the last line above the
    # data.
    return above[-1] if is_one_column else widest


def _is_mark(cell: object) -> bool:
    """Whether a cell has neither letters nor digits, as the name `#` has."""
    return isinstance(cell, str) and not plain_name(cell)


def _start(cell: object) -> object:
    """Cut a cell that is too long to be a name, so that judging it takes no time."""
    return cell[:_LONGEST_NAME] if isinstance(cell, str) else cell


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell)) and to_number(cell) is None


def read_grid(lines: Iterable[Line], name: str, expected: Collection[str], limits: Limits) -> Table:
    rest = iter(without_blank_lines(lines))
    top = list(islice(rest, HEADER_WITHIN))
    if not top:
        return Table(name, [])
    header = find_header(top, expected)
    if header is None or (not header.known and _is_data(top[header.position :])):
        first = listing((str(cell) for cell in top[0][1]), most=5)
        text = f"No header row was recognized: its first line, {first}, looks like data."
        raise refusal("header", f"{text} Start it with a line that names each column by a word.")
    header_cells = top[header.position][1]
    names = _column_names(header_cells, limits)
    if _has_row_names(top[header.position + 1 :], len(header_cells)):
        names = [INDEX, *names]

    findings = Findings()
    rows: list[dict[str, Any]] = []
    numbers, broken = [], set()
    for number, cells in chain(top[header.position + 1 :], rest):
        if cells == header_cells or _is_comment(cells, names):
            continue
        if len(cells) > len(names) and not all(map(is_blank, cells[len(names) :])):
            text = f"Lines with more cells than the header's {len(names)}; check for an unquoted "
            findings.fault("syntax", text + "separator", f"line {number}")
            broken.add(len(rows))
        rows.append({k: v for k, v in zip(names, cells, strict=False) if k is not None})
        numbers.append(number)
        limits.check_rows(len(rows))
    return Table(name, rows, numbers, findings.fault.gathered(), broken_rows=frozenset(broken))


def _is_data(lines: Sequence[Line]) -> bool:
    """Whether the first line is a row like the others, as some of its cells come again below."""
    first, *below = (cells for _, cells in lines)
    return any(
        cell == other and not is_blank(cell)
        for cells in below
        if cells != first or len(first) == 1
        for cell, other in zip(first, cells, strict=False)
    )


def _has_row_names(lines: Sequence[Line], width: int) -> bool:
    """Whether the lines start with R's row numbers, for which the header has no cell."""
    numbered = all(
        len(cells) == width + 1 and cells[0] == str(number)
        for number, (_, cells) in enumerate(lines, start=1)
    )
    # Unquoted decimal commas add a cell too, but one of digits alone.
    return numbered and not all(str(cells[-1]).isdigit() or not cells[-1] for _, cells in lines)


def _is_comment(cells: Sequence[Any], names: Sequence[str | None]) -> bool:
    return str(cells[0]).startswith("# ") and len(names) > 1 and all(map(is_blank, cells[1:]))


def _column_names(cells: Sequence[Any], limits: Limits) -> list[str | None]:
    """Return each column's name, or None for an unnamed column that isn't the index."""
    width = next(len(cells) - n for n, cell in enumerate(reversed(cells)) if not is_blank(cell))
    limits.check_columns(width)
    first, *others = (INDEX if is_blank(cell) else str(cell).strip() for cell in cells[:width])
    if re.fullmatch(r"Unnamed: \d+", first):
        first = INDEX
    for name, count in Counter([first, *others]).items():
        if name and count > 1:
            raise refusal("header", f"Two columns are named {quote(name)}. Rename or remove one.")
    return [first, *(name or None for name in others)]
