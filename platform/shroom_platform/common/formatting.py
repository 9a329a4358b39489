"""How numbers are written for people, on pages and in the terminal."""

from collections.abc import Sequence


def format_metric(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"


def format_interval(interval: Sequence[float] | None) -> str:
    return f"[{format_metric(interval[0])}, {format_metric(interval[1])}]" if interval else ""


def format_difference(value: float | None) -> str:
    sign = "+" if value is not None and value > 0 else ""
    return sign + format_metric(value)


def format_p(p_value: float | None) -> str:
    return "<0.0001" if p_value is not None and p_value < 0.0001 else format_metric(p_value)


def format_range(span: Sequence[int] | None) -> str:
    """Write a range of whole numbers as `2–5`, or as one number if both ends are the same."""
    return "–".join(map(str, dict.fromkeys(span or ())))
