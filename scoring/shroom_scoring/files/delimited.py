"""Read CSV and TSV files, with any common separator, and write them."""

import csv
import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.grids import (
    HEADER_WITHIN,
    Line,
    find_header,
    read_grid,
    without_blank_lines,
)
from shroom_scoring.files.table import Row, Table
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Refused, refusal

_SEPARATORS = (",", ";", "\t", "|", " ")
_ONE_COLUMN = "\x1f"
_SAMPLE = 1 << 20
_SAMPLE_LINES = 10_000
_LONGEST_CELLS_IN_A_ROW = 4
_FORMULA = re.compile(r"'*+\s*+([=@]|[+-](?![\d.,]*$)(\S|.*?(\w\(|\|)))", re.DOTALL)
"""Matches a text that a spreadsheet could run, behind any apostrophes.

A number or a list that starts with a dash doesn't match, since an added apostrophe would shift the
offsets of its spans.
"""

csv.field_size_limit(2**31 - 1)  # the default is shorter than some articles


def read_delimited(text: str, name: str, expected: Collection[str], budget: Budget) -> Table:
    text = _without_empty_end(text.removesuffix("\x1a"))
    if declared := re.match(r'"?sep=([,;\t|])"?(?=[\r\n])', text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _guess_separator(text[:_SAMPLE], expected, budget.limits)

    def read(*, quoted: bool) -> Table:
        lines = _lines(text, separator, budget.limits, quoted=quoted)
        return read_grid(_spending(lines, budget), name, expected, budget.limits)

    if _has_bare_quotes(text, separator, budget):
        return read(quoted=False)
    try:
        return read(quoted=True)
    except Refused as refused:
        # Tab-separated files are often written with no quoting, so a quote is just a character.
        if separator == "\t" and refused.problems[0].code == "syntax":
            return read(quoted=False)
        raise


def _without_empty_end(text: str) -> str:
    """Drop the empty rows at the end, of which a spreadsheet can write a million."""
    end_of_last = re.compile(r"[\r\n]").search(text, len(text.rstrip(",;\t| \r\n")))
    return text[: end_of_last.end()] if end_of_last else text


def _longest_row(limits: Limits) -> int:
    return _LONGEST_CELLS_IN_A_ROW * limits.cell_characters


def _line_pattern(limits: Limits) -> re.Pattern[str]:
    """Return a pattern for a line with its end. It gives up on a line once that is too long."""
    return re.compile(rf"[^\r\n]{{1,{_longest_row(limits) + 1}}}+(?:\r\n?|\n)?|\r\n?|\n")


def _spending(lines: Iterator[Line], budget: Budget) -> Iterator[Line]:
    for line in lines:
        budget.spend_rows(1)
        budget.spend_values(len(line[1]))
        yield line


def _lines(text: str, separator: str, limits: Limits, *, quoted: bool = True) -> Iterator[Line]:
    """Yield each row's cells, with the number of the line that it starts in."""
    longest = _longest_row(limits)
    number, row_start, row_end = 1, 0, 0
    has_guards = bool(re.search(r"'\s*+[=@+-]", text))

    def feed() -> Iterator[str]:
        """Yield the text's lines, but no row so long that parsing it would take much memory."""
        nonlocal row_end
        for line in _line_pattern(limits).finditer(text):
            row_end = line.end()
            if row_end - row_start > longest:
                cause = f"is longer than the limit of {longest:,} characters, or has an open quote"
                raise refusal("too-long", f"The row at line {number} {cause}.")
            yield line[0]

    reader = csv.reader(
        feed(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=_pads_cells(text, separator),
        strict=True,
    )
    try:
        for cells in reader:
            yield number, list(map(_unguarded, cells)) if has_guards else cells
            number, row_start = reader.line_num + 1, row_end
    except csv.Error:
        text = f"Broken quoting at line {number}: a quote is left open, or stands inside a cell."
        raise refusal("syntax", text) from None


def _unguarded(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a text as a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _has_bare_quotes(text: str, separator: str, budget: Budget) -> bool:
    """Whether a file was written with no quoting, so that its quotes belong to its texts.

    It was if every line has as many separators as the header, and some cell has a quote that a
    program which quotes would have written otherwise. The header must have no quotes.
    """
    if '"' not in text or separator in (" ", _ONE_COLUMN):
        return False
    found = islice(_line_pattern(budget.limits).finditer(text), budget.rows_left)
    lines = (line[0] for line in found)
    rows = dropwhile(lambda line: separator not in line, filter(str.strip, lines))
    header = next(rows, "")
    if '"' in header:
        return False
    width, has_stray = header.count(separator), False
    for line in rows:
        if line.count(separator) != width:
            return False
        if not has_stray and '"' in line:
            has_stray = any(map(_has_stray_quote, line.split(separator, width)))
    return has_stray


def _has_stray_quote(cell: str) -> bool:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        cell = cell[1:-1].replace('""', "")
    return '"' in cell


def _pads_cells(text: str, separator: str) -> bool:
    """Whether the first lines put a space after each separator as layout."""
    return separator == " " or any(
        0 < line.count(separator) == line.count(separator + " ")
        for line in text[:1000].splitlines()[:2]
    )


def _guess_separator(sample: str, expected: Collection[str], limits: Limits) -> str:
    """Return the separator that gives the most familiar header, and rows as wide as it."""

    def plausibility(separator: str, quoted: bool) -> tuple[int, bool, int]:
        top: list[Line] = []
        with suppress(Refused):
            lines = islice(_lines(sample, separator, limits, quoted=quoted), _SAMPLE_LINES)
            cut = ((number, cells[: limits.columns]) for number, cells in lines)
            top.extend(islice(without_blank_lines(cut), HEADER_WITHIN))
        # A file with no header still has a separator, and is refused for what it lacks.
        header = find_header(top, expected)
        position, known = (header.position, header.known) if header else (0, 0)
        width = len(top[position][1]) if top else 0
        below = top[position + 1 :]
        regular = 2 * sum(len(cells) == width for _, cells in below) > len(below)
        is_unlikely = (
            (width < 2 and separator != _ONE_COLUMN)
            or (separator == " " and not (regular and known))
            or (header is None and not regular)
        )
        return (-1, False, 0) if is_unlikely else (known, regular, width)

    ways = [*((separator, True) for separator in (_ONE_COLUMN, *_SEPARATORS)), ("\t", False)]
    return max(ways, key=lambda way: plausibility(*way))[0]


def write_delimited(rows: Sequence[Row], separator: str) -> Iterator[str]:
    """Yield the lines of a table that reads back as these rows. Lists and objects are JSON."""

    def written(cell: object) -> str:
        if isinstance(cell, str):
            text = f"'{cell}" if _FORMULA.match(cell) else cell
        else:
            text = "" if cell is None else json.dumps(cell, ensure_ascii=False)
        # The csv module wouldn't quote for a leading space, which readers may take for layout.
        is_plain = text == text.strip() and not any(mark in text for mark in f'"\r\n{separator}')
        return text if is_plain else '"' + text.replace('"', '""') + '"'

    fields = Table("", list(rows)).fields
    for cells in (fields, *(map(row.get, fields) for row in rows)):
        yield separator.join(map(written, cells)) + "\n"
