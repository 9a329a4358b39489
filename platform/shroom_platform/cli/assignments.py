"""Options that are given as NAME=VALUE."""


def assignments(given: list[str] | None) -> dict[str, str]:
    """Return the values of an option that may be given several times, by their names."""
    parts = (assignment.partition("=") for assignment in given or ())
    return {name: value for name, _, value in parts}
