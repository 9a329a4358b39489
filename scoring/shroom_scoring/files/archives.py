"""Unpack zip and gzip files within the limits."""

import gzip
import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from shroom_scoring.files.budget import Budget
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Refused, refusal

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    NotImplementedError,
    ValueError,
)
_NOT_DATA = re.compile(
    r"^(\.|~\$|readme|licen[cs]e|changelog|thumbs\.db|desktop\.ini)"
    r"|^(citation\.(bib|cff|txt)|sha256sums|croissant\.json)$"
    r"|\.(md|rst|pdf|docx?|rtf|html?|tex|png|jpe?g|gif|webp|svg|py|pyc|ipynb|sh|ya?ml|toml|log)$",
    re.IGNORECASE,
)
_UTF_8_FLAG = 0x800
_DIRECTORY_ENTRY = b"PK\x01\x02"


@dataclass(frozen=True)
class Member:
    name: str
    data: bytes
    is_workbook: bool = False


def unpack(data: bytes, name: str, budget: Budget) -> list[Member]:
    """Return the files in an archive that could hold data. A plain file is returned as it is."""
    try:
        return list(_Unpacker(budget).members(data, name, depth=0))
    except _DAMAGE as error:
        text = f"The archive is damaged or cut short ({error}). Pack it again."
        raise refusal("archive", text) from None


class _Unpacker:
    """Unpacks nested archives, counting their bytes and members against the limits."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.limits = budget.limits
        self.members_left = budget.limits.members

    def members(self, data: bytes, name: str, depth: int) -> Iterator[Member]:
        self.limits.check_nesting(depth)
        if data.startswith(b"\x1f\x8b"):
            yield from self.members(self._gunzip(data), name, depth + 1)
        elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip_members(data, name, depth)
        else:
            yield Member(name, data)

    def _gunzip(self, data: bytes) -> bytes:
        """Unpack a gzip file. One that declares too large a size is measured, but not kept."""
        unpacked = io.BytesIO()
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            # The last four bytes hold the size, unless the file is cut short or is lying.
            may_fit = int.from_bytes(data[-4:], "little") <= self.budget.bytes_left
            while block := stream.read(MEGABYTE // 8):
                self.budget.spend_bytes(len(block))
                if may_fit:
                    unpacked.write(block)
            if not may_fit:
                stream.rewind()
                return _read_whole(stream)
        return unpacked.getvalue()

    def _zip_members(self, data: bytes, name: str, depth: int) -> Iterator[Member]:
        # Listing a zip takes time and memory per entry, so a flood is refused before that.
        if data.count(_DIRECTORY_ENTRY) > 2 * self.limits.members:
            raise self._too_many_members()
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            self.members_left -= len(entries)
            if self.members_left < 0:
                raise self._too_many_members()
            self.budget.spend_bytes(sum(entry.file_size for entry in entries))
            for entry in entries:
                _check_method(entry)
            names = archive.namelist()
            if "xl/workbook.xml" in names:
                yield Member(name, data, is_workbook=True)
                return
            if "[Content_Types].xml" in names or "META-INF/manifest.xml" in names:
                raise refusal("format", "This is an office document. Save it as xlsx or CSV.")
            for entry in entries:
                path = PurePosixPath(name_of(entry).replace("\\", "/"))
                if not entry.is_dir() and not _is_clutter(path):
                    with archive.open(entry) as stream:  # it gives no more than it declared
                        content = _read_whole(stream)
                    yield from self.members(content, f"{name}/{path}", depth + 1)

    def _too_many_members(self) -> Refused:
        return refusal("too-large", f"Holds more than the limit of {self.limits.members:,} files.")


def name_of(entry: zipfile.ZipInfo) -> str:
    """Return a file's name. macOS and `zip` write UTF-8 without the flag that says so."""
    if not entry.flag_bits & _UTF_8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _read_whole(stream: io.BufferedIOBase | IO[bytes]) -> bytes:
    """Read a stream in blocks, which takes half the memory that `read()` does."""
    whole = io.BytesIO()
    shutil.copyfileobj(stream, whole)
    return whole.getvalue()


def _check_method(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & 1:
        raise refusal("archive", "The zip has a password. Pack it again without one.")
    # Python unpacks the other methods without a bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise refusal("archive", "The zip uses an unusual compression. Pack it again with Deflate.")


def _is_clutter(path: PurePosixPath) -> bool:
    hidden = any(part == "__MACOSX" or re.match(r"\.\w", part) for part in path.parts[:-1])
    return hidden or bool(_NOT_DATA.search(path.name))
