"""The report as a LaTeX document, which takes in each table and figure from a file of its own.

Its main part has the page and the columns of an ACL paper, so that it shows how the exhibits fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shroom_platform.common.charts import Strips, Verdicts
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.common.tables import Cell, Table, cell_text, latex_text
from shroom_platform.reports.paper.contents import METHOD, Contents

LINES_PER_PAGE = 52
WRAP_AT = 32
"""The most characters that a cell has on one line."""
COLUMN_CHARACTERS = 54
"""About how many characters fit across an ACL column, in the size that tables are set in."""

_PREAMBLE = r"""\documentclass[11pt,a4paper,twocolumn]{article}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{times}
\else
  \usepackage{fontspec}
\fi
\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{booktabs,caption,graphicx}
\captionsetup{font=small}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedbottom
\sloppy
\newsavebox{\content}
\newcommand{\exhibit}[4]{\par\bigskip
  \begin{minipage}{\linewidth}\centering\sbox{\content}{\footnotesize #2}%
  \ifdim\wd\content>\linewidth\sbox{\content}{\resizebox{\linewidth}{!}{\usebox{\content}}}\fi
  \ifdim\ht\content>.8\textheight\sbox{\content}{\resizebox{!}{.8\textheight}{\usebox{\content}}}\fi
  \usebox{\content}\captionof{#1}{#3}\label{#4}\end{minipage}\par}
"""
_FLOAT = r"""\begin{%(environment)s}[tp]
\centering\footnotesize\setlength{\tabcolsep}{4pt}
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%(content)s\unskip}
\caption{%(caption)s}
\label{%(label)s}
\end{%(environment)s}
"""


def _is_printed(exhibit: Exhibit) -> bool:
    """Whether the document prints the exhibit's table.

    The data behind a figure is left out, except for a short list of pairs.
    """
    is_short = isinstance(exhibit.chart, Verdicts) and len(exhibit.rows) <= 2 * LINES_PER_PAGE
    return exhibit.leads_with_table or is_short


def _pages(exhibit: Exhibit) -> dict[str, Table]:
    """Return an exhibit's tables by file name. One that is too long to print is cut into pages."""
    whole = exhibit.as_text()
    if not _is_printed(exhibit):
        return {exhibit.name: whole}
    room = max(LINES_PER_PAGE // len(whole.blocks()) - 2, 1)
    pages: list[list[Sequence[Cell]]] = [[]]
    used = 0
    for row in whole.rows:
        lines = max(len(cell_text(cell)) - 1 for cell in (" ", *row)) // WRAP_AT + 1
        if used and used + lines > room:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    stems = [exhibit.name, *(f"{exhibit.name}_{n + 1}" for n in range(1, len(pages)))]
    return {stem: replace(whole, rows=rows) for stem, rows in zip(stems, pages, strict=True)}


def tables(exhibit: Exhibit) -> dict[str, str]:
    """Return an exhibit's LaTeX tables by path."""
    return {f"tables/{stem}.tex": page.as_latex(WRAP_AT) for stem, page in _pages(exhibit).items()}


def _captions(exhibit: Exhibit) -> Iterator[tuple[str, Table | None, str]]:
    """Yield the stem, the table and the caption of each thing to print. A figure has no table."""
    title, caption = latex_text(exhibit.title), latex_text(f"{exhibit.title}. {exhibit.caption}")
    if _is_printed(exhibit):
        for number, (stem, page) in enumerate(_pages(exhibit).items()):
            yield stem, page, f"{title}, continued." if number else caption
        caption = f"{title}."
    if exhibit.chart:
        yield exhibit.name, None, caption


def floats(exhibit: Exhibit) -> str:
    """Return a main exhibit as floats for a two-column paper, each with a caption and a label."""
    printed = []
    for stem, table, caption in _captions(exhibit):
        if table:
            environment = "table*" if _is_wide(table) else "table"
            content, label = table.as_latex(WRAP_AT).strip(), f"tab:{stem}"
        else:
            environment = "figure" if isinstance(exhibit.chart, Strips) else "figure*"
            content, label = rf"\includegraphics{{figures/{stem}.pdf}}", f"fig:{stem}"
        parts = {"environment": environment, "content": content, "caption": caption, "label": label}
        printed.append(_FLOAT % parts)
    return "\n".join(printed)


def _is_wide(table: Table) -> bool:
    """Whether the table needs both columns of a page, judged by its longest cells."""
    rows = [table.headings, *table.rows]
    longest = [max(len(cell_text(row[column])) for row in rows) for column in table.blocks()[0]]
    return sum(min(length, WRAP_AT) + 2 for length in longest) > COLUMN_CHARACTERS


def document(title: str, date: str, contents: Contents) -> str:
    """Return the text of `report.tex`."""
    lines = [_PREAMBLE, rf"\title{{{latex_text(title)}}}\author{{}}\date{{{date}}}"]
    lines += [r"\begin{document}", r"\maketitle"]
    lines += [r"Each of these exhibits is in \texttt{paper/}, ready for a paper to take in.", ""]
    lines += [rf"\input{{paper/{exhibit.name}}}" for exhibit in contents.main]
    lines += ["", r"\clearpage\onecolumn\appendix", latex_text(METHOD)]
    for section, parts in contents.appendix.items():
        lines += ["", rf"\section{{{section}}}"]
        for part in parts:
            if part.title:
                lines.append(rf"\subsection{{{latex_text(part.title)}}}")
            lines += [line for exhibit in part.exhibits for line in _include(exhibit)]
            lines += [f"\n{latex_text(note)}\n" for note in part.notes]
    return "\n".join([*lines, r"\end{document}", ""])


def _include(exhibit: Exhibit) -> Iterator[str]:
    """Yield the commands that put an exhibit's tables and figure into the appendix."""
    for stem, table, caption in _captions(exhibit):
        if table:
            yield rf"\exhibit{{table}}{{\input{{tables/{stem}.tex}}}}{{{caption}}}{{tab:{stem}}}"
        else:
            figure = rf"\includegraphics{{figures/{stem}.pdf}}"
            yield rf"\exhibit{{figure}}{{{figure}}}{{{caption}}}{{fig:{stem}}}"
