"""The uploads that have arrived and aren't answered yet, which publishing must wait for.

Each is noted by a locked file, named for its time of receipt. A row would have to wait for the
database's write lock, and would outlive a process that is killed.
"""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from django.conf import settings


def _folder() -> Path:
    return Path(settings.DATA_DIR, "arrivals")


@contextmanager
def being_checked(received_at: datetime) -> Iterator[None]:
    """Note, for every process of the site, that an upload is unanswered while the block runs."""
    path = _folder() / f"{received_at.timestamp()}_{uuid.uuid4().hex}"
    path.parent.mkdir(exist_ok=True)
    with path.open("wb", buffering=0) as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def count_being_checked(before: datetime) -> int:
    """Count the unanswered uploads, to any competition, that were received before a time."""
    notes = _folder().glob("*_*")
    earlier = [path for path in notes if float(path.name.partition("_")[0]) < before.timestamp()]
    return sum(map(_is_held, earlier))


def _is_held(path: Path) -> bool:
    """Whether a live process has locked this upload's note. If none has, the note is deleted."""
    try:
        with path.open("rb") as note:
            fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
