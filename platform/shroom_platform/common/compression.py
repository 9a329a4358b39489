"""Compressing files and large values for the database, and writing a zip while it is being sent."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from isal import isal_zlib

from shroom_platform.common.stored_json import from_json, to_json
from shroom_scoring.problems import printable

LONGEST_NAME = 200
_PIECE_BYTES = 32 * 1024


@dataclass(frozen=True)
class NamedFile:
    name: str
    content: bytes


def stored_name(name: str) -> str:
    """Return a file's name in printable characters, cut at the front to fit the database."""
    return printable(name)[-LONGEST_NAME:]


def from_uploads(uploads: Sequence["UploadedFile[bytes]"]) -> NamedFile:
    """Return a single upload as it is, or several uploads as one zip."""
    files = [NamedFile(stored_name(upload.name or "upload"), upload.read()) for upload in uploads]
    if len(files) == 1:
        return files[0]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, file in enumerate(files, start=1):
            path = PurePosixPath(file.name)
            if file.name in archive.namelist():
                path = str(number) / path
            archive.writestr(zipfile.ZipInfo(str(path)), file.content)
    return NamedFile("files.zip", buffer.getvalue())


def pack(content: bytes) -> bytes:
    return isal_zlib.compress(content)


def unpack(packed: bytes | memoryview) -> bytes:
    return isal_zlib.decompress(packed)


def unpack_in_pieces(packed: bytes | memoryview) -> Iterator[bytes]:
    """Yield what `unpack` returns, without ever holding all of it."""
    stream = isal_zlib.decompressobj()
    for start in range(0, len(packed), _PIECE_BYTES):
        yield stream.decompress(packed[start : start + _PIECE_BYTES])
    yield stream.flush()


def pack_json(value: Any) -> bytes:
    return pack(to_json(value))


def unpack_json(packed: bytes | memoryview) -> Any:
    return from_json(unpack(packed))


File = tuple[str, bytes | Iterable[bytes]]
"""A file's path, and its content, whole or in pieces."""


def pieces_of(content: bytes | Iterable[bytes]) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


class _Buffer(io.RawIOBase):
    """A stream that holds what the zip has written since the last call of `drain`."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, content: Any) -> int:
        self._parts.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def zipped(files: Iterable[File], *, compress: bool = True) -> Iterator[bytes]:
    """Yield a zip of the files, in pieces. The same files always give the same bytes."""
    buffer = _Buffer()
    # Level 0 only copies. Unlike `ZIP_STORED`, it suits every reader of a zip that is streamed.
    level = 3 if compress else 0
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for path, content in files:
            # A file that comes in pieces has no known size, and may pass 4 GB.
            with archive.open(path, "w", force_zip64=not isinstance(content, bytes)) as member:
                for piece in pieces_of(content):
                    member.write(piece)
                    yield buffer.drain()
    yield buffer.drain()
