"""How numbers are written for people, on pages and in the terminal."""


def format_metric(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"
