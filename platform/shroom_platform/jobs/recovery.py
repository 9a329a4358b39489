"""Keeping a worker's database connection usable after a task was interrupted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, InterfaceError, connection


@contextmanager
def reconnecting_on_error() -> Iterator[None]:
    """Open a new connection if the block raises, unless the caller has a transaction open.

    A time limit raises between any two instructions, such as just after BEGIN. That leaves a
    transaction which Django doesn't know of, and which on SQLite holds the write lock.
    """
    is_callers_transaction = connection.in_atomic_block
    try:
        yield
    except Exception:
        if not is_callers_transaction:
            with suppress(DatabaseError, InterfaceError):  # the first error says more
                connection.close()
                connection.connect()  # which also makes Django forget its open atomic blocks
        raise
