"""Making a large download once for all its readers, however slowly each of them reads."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from weakref import finalize

BLOCK_BYTES = 256 * 1024
LEAST_FREE_BYTES = 2 * 10**9
"""A shared file stops growing when less is free, so that it never takes the room of uploads."""


class SharedFile:
    """Content that its foremost reader makes, and that the others read back from the disk.

    Its file has no name, so it is gone with the last reader or with the process. `make` must give
    the same bytes each time: if the file stops growing, each reader goes on with a call of its own.
    """

    def __init__(self, make: Callable[[], Iterable[bytes]], folder: Path) -> None:
        self._make, self._folder = make, folder
        self._source = iter(make())
        self._lock = threading.Lock()
        self._size, self._is_whole = 0, False
        self.is_abandoned = False
        """Whether it has stopped growing before its end."""
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 - it outlives this call
        finalize(self, self._file.close)

    def read(self) -> Iterator[bytes]:
        """Yield the whole content, in blocks."""
        offset = 0
        while offset < self._size or self._grow_past(offset):
            block = os.pread(self._file.fileno(), min(BLOCK_BYTES, self._size - offset), offset)
            offset += len(block)
            yield block
        if not self._is_whole:
            for piece in self._make():
                yield piece[offset:]
                offset = max(offset - len(piece), 0)

    def _grow_past(self, offset: int) -> bool:
        """Add a block unless another reader just has, and return whether there is more to read."""
        with self._lock, suppress(OSError):
            if offset == self._size and not (self._is_whole or self.is_abandoned):
                try:
                    if shutil.disk_usage(self._folder).free >= LEAST_FREE_BYTES:
                        self._add_block()
                finally:
                    self.is_abandoned = offset == self._size and not self._is_whole
        return offset < self._size

    def _add_block(self) -> None:
        block = bytearray()
        while len(block) < BLOCK_BYTES and (piece := next(self._source, None)) is not None:
            block += piece
        self._file.write(block)
        self._file.flush()
        self._size += len(block)
        self._is_whole = len(block) < BLOCK_BYTES
