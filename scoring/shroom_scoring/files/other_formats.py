"""Name the formats that people upload by mistake, so that the refusal says what to do."""

from shroom_scoring.problems import refusal

_SIGNATURES = {
    b"%PDF": "a PDF",
    b"ARROW1": "an Arrow or Feather file",
    b"\xff\xff\xff\xff": "an Arrow stream",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x04": "a Python pickle",
    b"\x80\x05": "a Python pickle",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"BZh9": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"{\\rtf": "rich text",
    b"<!DOCTYPE html": "a web page",
    b"<!doctype html": "a web page",
    b"version https://git-lfs": "a Git LFS pointer, not the file itself",
}
_ADVICE = "Save it as JSON, JSON Lines, CSV, TSV, xlsx or Parquet, plain or in a zip or gzip."


def refuse_other_formats(data: bytes) -> None:
    """Raise `Refused` if the file starts like a known format that can't be read, such as PDF."""
    for start, description in _SIGNATURES.items():
        if data.startswith(start):
            raise refusal("format", f"This is {description}. {_ADVICE}")
    if data[257:262] == b"ustar" and b"\0" in data[:257]:
        raise refusal("format", f"This is a tar archive. {_ADVICE}")


def refuse_binary(text: str) -> None:
    """Raise `Refused` if decoded text starts with more NUL characters than a text file has."""
    if text.count("\0", 0, 1024) > 2:
        raise refusal("format", f"This is not a text file, or it is damaged. {_ADVICE}")
