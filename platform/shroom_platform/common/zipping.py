"""Writing a zip while it is being sent, so that no archive has to fit in memory."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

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
