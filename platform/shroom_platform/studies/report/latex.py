"""The report as a LaTeX document, which takes in each table and figure from a file of its own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from shroom_platform.common.tables import Table, latex_text
from shroom_platform.studies.charts import Verdicts
from shroom_platform.studies.exhibits import Exhibit
from shroom_platform.studies.report.contents import METHOD, Section

ROWS_PER_PAGE = 52

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
  \input{characters}
\else
  \usepackage{fontspec}
\fi
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,caption,graphicx}
\captionsetup{font=small}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\raggedbottom
\sloppy
\newsavebox{\content}
\newcommand{\exhibit}[3]{\par\bigskip
  \begin{minipage}{\linewidth}\centering\sbox{\content}{\small #2}%
  \ifdim\wd\content>\linewidth\sbox{\content}{\resizebox{\linewidth}{!}{\usebox{\content}}}\fi
  \ifdim\ht\content>.8\textheight\sbox{\content}{\resizebox{!}{.8\textheight}{\usebox{\content}}}\fi
  \usebox{\content}\captionof{#1}{#3}\end{minipage}\par}
"""


def _is_printed(exhibit: Exhibit) -> bool:
    """Whether the document prints the exhibit's table.

    The data behind a figure is left out, except for a short list of pairs.
    """
    is_short = isinstance(exhibit.chart, Verdicts) and len(exhibit.rows) <= 2 * ROWS_PER_PAGE
    return exhibit.leads_with_table or is_short


def tables(exhibit: Exhibit) -> dict[str, str]:
    """Return an exhibit's LaTeX tables by path. A long printed one gets a file for each page."""
    whole = exhibit.as_text()
    parts = [whole.rows]
    if _is_printed(exhibit) and whole.rows:
        parts = [
            whole.rows[n : n + ROWS_PER_PAGE] for n in range(0, len(whole.rows), ROWS_PER_PAGE)
        ]
    endings = ["", *(f"_{number + 1}" for number in range(1, len(parts)))]
    return {
        f"tables/{exhibit.name}{ending}.tex": Table(whole.headings, rows).as_latex()
        for ending, rows in zip(endings, parts, strict=True)
    }


def document(title: str, date: str, sections: Sequence[Section]) -> str:
    """Return the text of `report.tex`."""
    lines = [_PREAMBLE, rf"\title{{{latex_text(title)}}}\author{{}}\date{{{date}}}"]
    lines += [r"\begin{document}", r"\maketitle", latex_text(METHOD)]
    for section in sections:
        lines += ["", rf"\section{{{section.title}}}"]
        if not section.parts:
            lines.append(section.if_empty)
        for part in section.parts:
            if part.title:
                lines.append(rf"\subsection{{{latex_text(part.title)}}}")
            lines += [line for exhibit in part.exhibits for line in _include(exhibit)]
            lines += [f"\n{latex_text(note)}\n" for note in part.notes]
    return "\n".join([*lines, r"\end{document}", ""])


def _include(exhibit: Exhibit) -> Iterator[str]:
    """Yield the commands that put an exhibit's tables and figure into the document."""
    title, caption = latex_text(exhibit.title), latex_text(f"{exhibit.title}. {exhibit.caption}")
    if _is_printed(exhibit):
        for number, path in enumerate(tables(exhibit)):
            words = f"{title}, continued." if number else caption
            yield rf"\exhibit{{table}}{{\input{{{path}}}}}{{{words}}}"
        caption = f"{title}."
    if exhibit.chart:
        yield rf"\exhibit{{figure}}{{\includegraphics{{figures/{exhibit.name}.pdf}}}}{{{caption}}}"


def characters(texts: Sequence[str]) -> str:
    """Return LaTeX stand-ins for characters that pdfLaTeX lacks, so that no name stops its run."""
    lines = ["% For pdfLaTeX. To print these characters, use LuaLaTeX and a font that has them."]
    for character in sorted({c for text in texts for c in text if not _is_latin(c)}):
        code = f"{ord(character):04X}"
        lines.append(rf"\DeclareUnicodeCharacter{{{code}}}{{{{\tiny[U+{code}]}}}}")
    return "\n".join([*lines, ""])


def _is_latin(character: str) -> bool:
    """Whether pdfLaTeX can print the character, judged by the Latin code pages that have it."""
    for encoding in ("cp1252", "cp1250", "cp1254"):
        with suppress(UnicodeEncodeError):
            return bool(character.encode(encoding))
    return False
