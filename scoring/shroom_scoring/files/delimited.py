"""Read CSV and TSV files, with any common separator."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from shroom_scoring.files.grids import (
    HEADER_WITHIN,
    Line,
    find_header,
    read_grid,
    without_blank_lines,
)
from shroom_scoring.files.table import Table
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Refused, refusal

_SEPARATORS = (",", ";", "\t", "|", " ")
_ONE_COLUMN = "\x1f"
_SAMPLE = 1 << 20

csv.field_size_limit(2**31 - 1)  # the default is shorter than some articles


def read_delimited(text: str, name: str, expected: Collection[str], limits: Limits) -> Table:
    text = text.removesuffix("\x1a")
    if declared := re.match(r'"?sep=([,;\t|])"?(?=[\r\n])', text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _guess_separator(text[:_SAMPLE], expected)
    try:
        return read_grid(_lines(text, separator), name, expected, limits)
    except Refused:
        # Tab-separated files are often written with no quoting, so a quote is just a character.
        if separator == "\t":
            with suppress(Refused):
                return read_grid(_lines(text, separator, quoted=False), name, expected, limits)
        raise


def _lines(text: str, separator: str, *, quoted: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=_pads_cells(text, separator),
        strict=True,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        text = f"Broken quoting at line {number}: a quote is left open, or stands inside a cell."
        raise refusal("syntax", text) from None


def _pads_cells(text: str, separator: str) -> bool:
    """Whether the first lines put a space after each separator as layout."""
    return separator == " " or any(
        0 < line.count(separator) == line.count(separator + " ")
        for line in text[:1000].splitlines()[:2]
    )


def _guess_separator(sample: str, expected: Collection[str]) -> str:
    """Return the separator that gives the most familiar header, and rows as wide as it."""

    def plausibility(separator: str) -> tuple[int, bool, int]:
        top: list[Line] = []
        with suppress(Refused):
            top.extend(islice(without_blank_lines(_lines(sample, separator)), HEADER_WITHIN))
        header = find_header(top, expected)
        if header is None:
            return (-1, False, 0)
        width = len(top[header.position][1])
        if width == 1 and separator != _ONE_COLUMN:
            return (-1, False, 0)
        below = top[header.position + 1 :]
        regular = 2 * sum(len(cells) == width for _, cells in below) > len(below)
        if separator == " " and not (regular and header.known):
            return (-1, False, 0)
        return (header.known, regular, width)

    return max((_ONE_COLUMN, *_SEPARATORS), key=plausibility)
