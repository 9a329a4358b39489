"""How results look in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape


def with_interval(value: float | None, interval: Sequence[float] | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4f} [{interval[0]:.4f}, {interval[1]:.4f}]" if interval else f"{value:.4f}"


def html_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], warnings: Iterable[str] = ()
) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    notes = "".join(f"<p>Warning: {escape(warning)}</p>" for warning in warnings)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{notes}"
