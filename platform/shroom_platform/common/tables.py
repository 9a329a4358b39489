"""A table as CSV, Markdown or LaTeX. In each of them, users' text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from shroom_platform.common.formatting import format_metric

Cell = str | int | float | None

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]()#!|~$:@]")
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "[": "{[}",  # at the start of a row, these two would be arguments of the \\ before it
        "*": "{*}",
        "ρ": r"$\rho$",
        "κ": r"$\kappa$",
    }
)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def markdown_text(text: str) -> str:
    """Escape text for one line of Markdown."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split())).translate(_MARKDOWN_ENTITIES)


def latex_text(text: str) -> str:
    """Escape text for one line of LaTeX, and keep its hyphens from joining into dashes."""
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_LATEX))


@dataclass(frozen=True)
class Table:
    """Headings and rows of cells, where None is an empty cell.

    CSV has numbers at full precision. Markdown and LaTeX round them to four decimals.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def as_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(
            [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (self.headings, *self.rows)
        )
        return text.getvalue()

    def as_csv_file(self) -> bytes:
        """Return the CSV with a byte order mark, without which Excel misreads all but ASCII."""
        return codecs.BOM_UTF8 + self.as_csv().encode()

    def as_markdown(self) -> str:
        heading, *body = ([markdown_text(cell) for cell in row] for row in self._texts())
        rule = ["--:" if is_number else "---" for is_number in self._numeric_columns()]
        return "".join(f"| {' | '.join(row)} |\n" for row in (heading, rule, *body))

    def as_latex(self) -> str:
        """Return a `tabular` for the booktabs package."""
        heading, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in self._texts())
        columns = "".join("r" if is_number else "l" for is_number in self._numeric_columns())
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", heading, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def _texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in (self.headings, *self.rows)]

    def _numeric_columns(self) -> list[bool]:
        columns = range(len(self.headings))
        return [any(isinstance(row[n], int | float) for row in self.rows) for n in columns]


def _text(cell: Cell) -> str:
    if cell is None:
        return ""
    return format_metric(cell) if isinstance(cell, float) else str(cell)
