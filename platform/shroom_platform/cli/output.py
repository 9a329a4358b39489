"""Reporting the refusals of commands that work on this machine's site."""

from collections.abc import Iterator
from contextlib import contextmanager

from shroom_platform.common.storage import refusing_failed_writes
from shroom_scoring.cli import output


@contextmanager
def refusals_reported(as_json: bool) -> Iterator[None]:
    """Print a refusal's problems, or that storage is full or read-only, and exit with status 1."""
    with output.refusals_reported(as_json), refusing_failed_writes():
        yield
