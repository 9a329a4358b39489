"""How numbers are written for people, on pages and in the terminal."""

from collections.abc import Sequence

DECIMALS = 4
MOST_DECIMALS = 8


def format_metric(value: float | None, decimals: int = DECIMALS) -> str:
    return "undefined" if value is None else f"{value:.{_at_most(decimals, value)}f}"


def _at_most(decimals: int, value: float | None) -> int:
    """Return the decimals to show. A value that was already rounded never gets more than it has."""
    return min(decimals, getattr(value, "decimals", decimals))


def format_interval(interval: Sequence[float] | None, decimals: int = DECIMALS) -> str:
    if not interval:
        return ""
    return f"[{format_metric(interval[0], decimals)}, {format_metric(interval[1], decimals)}]"


def format_difference(value: float | None, decimals: int = DECIMALS) -> str:
    sign = "+" if value is not None and value > 0 else ""
    return sign + format_metric(value, decimals)


def format_p(p_value: float | None) -> str:
    decimals = _at_most(DECIMALS, p_value)
    if p_value is not None and p_value < 1 / 10**decimals:
        return "<" + format_metric(1 / 10**decimals, decimals)
    return format_metric(p_value)


def format_range(span: Sequence[int] | None) -> str:
    """Write a range of whole numbers as `2–5`, or as one number if both ends are the same."""
    return "–".join(map(str, dict.fromkeys(span or ())))
