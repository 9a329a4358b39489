"""Telling from an error that storage is full or read-only."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from shroom_scoring.problems import Problem, Refused
from shroom_worker.transport.environment import data_dir

_FULL, _READ_ONLY = "full", "read-only"
_STATE_OF_ERRNO: dict[int | None, str] = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: _FULL,
    errno.EROFS: _READ_ONLY,
}
_STATE_OF_SQLSTATE = {"53100": _FULL, "25006": _READ_ONLY}
_STATE_OF_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_IOERR: "full, read-only or failing",
    sqlite3.SQLITE_CANTOPEN: "full, read-only or missing",
}
_PRIMARY_CODE = 0xFF
"""The bits of an SQLite error code that give its class."""
_NO_TEMPORARY_FOLDER = "No usable temporary directory"


def storage_problem(error: BaseException | None) -> Problem | None:
    """Return the problem to report if the error, or its cause, is a write that storage refused."""
    while error is not None:
        if state := _state_of_storage(error):
            text = (
                f"Storage is {state}, so nothing was stored. "
                "Try again once its admin has made room or allowed writing."
            )
            return Problem(code="storage", text=text)
        error = error.__cause__
    return None


@contextmanager
def refusing_failed_writes() -> Iterator[None]:
    """Turn the error of a write that storage refused into `Refused`."""
    try:
        yield
    except Exception as error:
        if problem := storage_problem(error):
            raise Refused(problem) from None
        raise


def _state_of_storage(error: BaseException) -> str | None:
    if isinstance(error, OSError):
        if _NO_TEMPORARY_FOLDER in str(error):
            return "full or read-only"
        if isinstance(error, PermissionError) and str(data_dir()) in str(error.filename):
            return _READ_ONLY
        return _STATE_OF_ERRNO.get(error.errno)
    if isinstance(error, sqlite3.Error):
        return _STATE_OF_SQLITE_CODE.get(getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE)
    return _STATE_OF_SQLSTATE.get(getattr(error, "sqlstate", ""))
