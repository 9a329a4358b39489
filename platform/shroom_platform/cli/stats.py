"""Describing a dataset file."""


def stats() -> None:
    raise NotImplementedError
