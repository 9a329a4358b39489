"""How files and large values are kept in the database."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from shroom_scoring.problems import printable

LONGEST_NAME = 200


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
    return zlib.compress(content, level=3)


def unpack(packed: bytes | memoryview) -> bytes:
    return zlib.decompress(packed)


def pack_json(value: Any) -> bytes:
    return pack(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())


def unpack_json(packed: bytes | memoryview) -> Any:
    return json.loads(unpack(packed))
