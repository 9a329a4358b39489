"""The backup's container: a zip whose comment is the SHA-256 of all that comes before it."""

import hashlib
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from shroom_scoring.problems import refusal

_CHECKSUM_PREFIX = b"shroom-backup sha256:"
_CHECKSUM_DIGITS = 64


def _digest(file: IO[bytes]) -> bytes:
    """Return the SHA-256 of the file, leaving out the place at its end that holds the checksum."""
    left, digest = file.seek(0, os.SEEK_END) - _CHECKSUM_DIGITS, hashlib.sha256()
    file.seek(0)
    while left > 0 and (block := file.read(min(left, 2**20))):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()


@contextmanager
def writing(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield a new archive to fill. It appears whole or not at all, readable only by its owner."""
    if path.exists():
        raise refusal("exists", "It exists, and a backup replaces nothing.", file=str(path))
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".unfinished-") as draft:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.comment = _CHECKSUM_PREFIX + b"0" * _CHECKSUM_DIGITS
                yield archive
            draft.write(_digest(draft))
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(path)
            Path(draft.name).touch()  # the temporary file's context expects a file to remove
    except OSError as error:
        raise refusal("unwritable", f"{error.strerror}.", file=str(path)) from None


@contextmanager
def reading(path: Path) -> Iterator[zipfile.ZipFile]:
    """Yield the archive for reading, once its checksum has been verified."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise refusal("unreadable", f"{error.strerror}.", file=str(path)) from None
    with file:
        expected = _CHECKSUM_PREFIX + _digest(file)
        file.seek(max(file.seek(0, os.SEEK_END) - len(expected), 0))
        if (found := file.read()) != expected:
            cause = (
                "Its checksum is wrong"
                if found.startswith(_CHECKSUM_PREFIX)
                else "It has no checksum"
            )
            text = f"{cause}: it is damaged, cut short, or not a backup. Nothing was changed."
            raise refusal("damaged", text, file=str(path))
        with zipfile.ZipFile(file) as archive:
            yield archive
