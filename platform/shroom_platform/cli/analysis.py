"""Commands that compare systems and write the report."""


def compare() -> None:
    raise NotImplementedError


def report() -> None:
    raise NotImplementedError
