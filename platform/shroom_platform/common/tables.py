"""A table as CSV, Markdown or LaTeX. In each of them, users' text stays text."""

import codecs
import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from shroom_scoring.numbers import format_metric


@dataclass(frozen=True)
class Marked:
    """A number as a paper prints it: perhaps in bold, and perhaps with a rank beside it."""

    text: str
    is_bold: bool = False
    rank: int | None = None


Cell = str | int | float | Marked | None

FOLD_AFTER = 7
"""The most columns, beside the fixed ones, that fit across a paper's page."""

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
_MARKS_ABOVE = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c"
_ACCENTS = dict(zip(_MARKS_ABOVE, "`'^~=u.\"rHv", strict=True))
_ACCENTS_BELOW = {"\u0323": "d", "\u0326": "textcommabelow", "\u0327": "c", "\u0331": "b"}
"""LaTeX's commands for accents, by the combining mark."""
_HORN = "\u031b"
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def markdown_text(text: str) -> str:
    """Escape text for one line of Markdown."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", " ".join(text.split())).translate(_MARKDOWN_ENTITIES)


def yaml_value(value: object) -> str:
    """Write a value as JSON, which is YAML too once what YAML forbids is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def latex_text(text: str) -> str:
    """Escape text for one line of LaTeX, and keep its hyphens from joining into dashes.

    What pdfLaTeX lacks is given twice: as it is for LuaLaTeX and XeLaTeX, and else as a stand-in.
    """
    line = unicodedata.normalize("NFC", " ".join(_CONTROLS.sub(" ", text).split()))
    parts = []
    for is_known, run in groupby(re.sub("-(?=-)", "-{}", line.translate(_LATEX)), _pdflatex_has):
        part = "".join(run)
        stand_ins = "" if is_known else "".join(map(_stand_in, part))
        parts.append(part if is_known else rf"\ifdefined\Umathcode {part}\else {stand_ins}\fi{{}}")
    return "".join(parts)


def _pdflatex_has(character: str) -> bool:
    """Whether pdfLaTeX can print the character, judged by the Latin code pages that have it."""
    for encoding in ("cp1252", "cp1250", "cp1254"):
        with suppress(UnicodeEncodeError):
            return bool(character.encode(encoding))
    return False


def _stand_in(character: str) -> str:
    """Build a Latin letter from its accents, as far as LaTeX has them. Else give its code."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (marks and letter.isascii() and letter.isalpha()):
        return rf"{{\tiny[U+{ord(character):04X}]}}"
    for mark in sorted(marks, key=lambda mark: mark in _ACCENTS_BELOW):
        if accent := (_ACCENTS | _ACCENTS_BELOW).get(mark):
            letter = rf"\{accent}{{{letter}}}"
    return letter + ("'" if _HORN in marks else "")


@dataclass(frozen=True)
class Table:
    """Headings and rows of cells, where None is an empty cell.

    CSV has numbers at full precision. Markdown and LaTeX round them to four decimals.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    fixed: int = 0
    """How many of the first columns name a row. If any do, LaTeX folds the others into blocks."""

    def as_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(map(_csv, row) for row in (self.headings, *self.rows))
        return text.getvalue()

    def as_csv_file(self) -> bytes:
        """Return the CSV with a byte order mark, without which Excel misreads all but ASCII."""
        return codecs.BOM_UTF8 + self.as_csv().encode()

    def as_markdown(self) -> str:
        heading, *body = (list(map(_markdown, row)) for row in (self.headings, *self.rows))
        rule = ["--:" if is_number else "---" for is_number in self._numeric_columns()]
        return "".join(f"| {' | '.join(row)} |\n" for row in (heading, rule, *body))

    def as_latex(self, wrap_at: int | None = None) -> str:
        """Return a `tabular` for the booktabs package.

        A text of more than `wrap_at` characters is set on several lines.
        """
        blocks, numeric = self.blocks(), self._numeric_columns()
        columns = "".join("r" if numeric[column] else "l" for column in blocks[0])
        ranked = {n for row in self.rows for n, cell in enumerate(row) if _rank_of(cell)}
        lines = [rf"\begin{{tabular}}{{{columns}}}"]
        for block in blocks:
            heading, *body = (
                " & ".join(_latex(row[n], wrap_at, has_ranks=n in ranked) for n in block) + r" \\"
                for row in (self.headings, *self.rows)
            )
            lines += [r"\toprule", heading, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])

    def blocks(self) -> list[list[int]]:
        """Return the columns of each block that LaTeX prints, one block below the other."""
        columns = list(range(len(self.headings)))
        fixed, others = columns[: self.fixed], columns[self.fixed :]
        if not fixed or not others:
            return [columns]
        size = math.ceil(len(others) / math.ceil(len(others) / FOLD_AFTER))
        return [fixed + others[start : start + size] for start in range(0, len(others), size)]

    def _numeric_columns(self) -> list[bool]:
        columns = range(len(self.headings))
        return [any(isinstance(row[n], int | float | Marked) for row in self.rows) for n in columns]


def cell_text(cell: Cell) -> str:
    """Return a cell as plain text, without its marks."""
    if cell is None:
        return ""
    if isinstance(cell, Marked):
        return cell.text
    return format_metric(cell) if isinstance(cell, float) else str(cell)


def _rank_of(cell: Cell) -> int | None:
    return cell.rank if isinstance(cell, Marked) else None


def _csv(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).lower()
    return spreadsheet_text(cell) if isinstance(cell, str) else cell


def _markdown(cell: Cell) -> str:
    text = markdown_text(cell_text(cell))
    if isinstance(cell, Marked) and cell.is_bold:
        text = f"**{text}**"
    if rank := _rank_of(cell):
        text += f" ({rank})"
    return text


def _latex(cell: Cell, wrap_at: int | None, *, has_ranks: bool) -> str:
    text = latex_text(cell_text(cell))
    if isinstance(cell, Marked) and cell.is_bold:
        text = rf"\textbf{{{text}}}"
    if isinstance(cell, Marked) and has_ranks:
        # The box has one width, whatever it holds, which keeps the column's numbers in line.
        text += rf"\makebox[.8em][l]{{\textsuperscript{{{cell.rank or ''}}}}}"
    if wrap_at and isinstance(cell, str) and len(cell) > wrap_at:
        text = rf"\parbox[t]{{{wrap_at * 0.45:g}em}}{{\raggedright\strut {text}\strut}}"
    return text
