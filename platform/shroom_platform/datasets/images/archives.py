"""Reading images from zip and tar archives, with one image in memory at a time."""

import hashlib
import io
import lzma
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings

from shroom_platform.datasets.images.models import LONGEST_PATH
from shroom_scoring.files.archives import name_of
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Findings, printable, refusal

MEDIA_TYPES = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "GIF": "image/gif",
    "WEBP": "image/webp",
    "BMP": "image/bmp",
}
"""The formats that are taken, by Pillow's names. None of them can hold a script, as SVG can."""
FORMATS = "JPEG, PNG, GIF, WebP or BMP"
MOST_FILES = 200_000

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    NotImplementedError,
    RuntimeError,  # for a zip with a password
)


@dataclass(frozen=True)
class Source:
    """An archive of images, or a single image, that can be read more than once."""

    name: str
    stream: IO[bytes]


@dataclass(frozen=True)
class Picture:
    path: str
    media_type: str
    content: bytes

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open a file on disk as a source, or refuse with the reason why it can't be read."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise refusal("unreadable", f"{error.strerror}.", file=str(path)) from None
    with stream:
        yield Source(path.name, stream)


def plain_path(name: str) -> str:
    """Return a path with forward slashes, and without the parts that lead out of its folder."""
    parts = printable(name.strip()).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))[-LONGEST_PATH:]


def pictures_in(source: Source, findings: Findings) -> Iterator[Picture]:
    """Yield the source's images, and record the files that are too large or aren't images."""
    largest = settings.IMAGE_MB * MEGABYTE
    try:
        for number, (name, member) in enumerate(_members(source), start=1):
            if number > MOST_FILES:
                raise refusal("too-large", f"It holds over {MOST_FILES:,} files.", file=source.name)
            path = plain_path(name)
            if any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(path).parts):
                continue
            if member is None:
                text = "Links that are left out, as they point to no file in the archive"
                findings.about(source.name).warn("broken-link", text, path)
                continue
            content = member.read(largest + 1)
            if len(content) > largest:
                text = f"Files over the limit of {settings.IMAGE_MB} MB for one image"
                findings.about(source.name).fault("too-large", text, path)
            elif media_type := _media_type(content):
                yield Picture(path, media_type, content)
            else:
                text = f"Files that are left out, as they aren't {FORMATS}"
                findings.about(source.name).warn("not-an-image", text, path)
    except _DAMAGE:
        text = "The archive is damaged, cut short or has a password. Pack it again."
        raise refusal("archive", text, file=source.name) from None


def _members(source: Source) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yield the name and stream of each file in an archive, or those of a plain file itself."""
    stream = source.stream
    stream.seek(0)
    is_zip = stream.read(2) == b"PK"
    stream.seek(0)
    if is_zip:
        with zipfile.ZipFile(stream) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as member:
                        yield name_of(entry), member
    elif tarfile.is_tarfile(stream):
        with tarfile.open(fileobj=stream) as tar:
            for info in tar:
                if not info.isdir():
                    yield info.name, _extracted(tar, info)
    else:
        stream.seek(0)
        yield source.name, stream


def _extracted(tar: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes] | None:
    """Open a file of an archive, or the one in it that a link points to. None if there is none."""
    try:
        return tar.extractfile(info)
    except (KeyError, RecursionError):
        return None


def _media_type(content: bytes) -> str | None:
    """Return the media type that a file's header shows, or None unless its format is taken."""
    from PIL import Image

    try:
        # Only the header is read, so a warning about the number of pixels doesn't apply.
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=list(MEDIA_TYPES))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    # Pillow calls a JPEG with several frames, as phones take them, MPO.
    return MEDIA_TYPES.get(image.format or "", MEDIA_TYPES["JPEG"])
