"""From bytes to text."""

import codecs

from shroom_scoring.problems import Findings, refusal

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_FORMATS = {
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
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
_ADVICE = "Save it as JSON, JSON Lines, CSV, TSV or xlsx, plain or in a zip or gzip."


def decode(data: bytes, findings: Findings) -> str:
    encoding = _marked_encoding(data)
    if encoding is None:
        _refuse_other_formats(data)
    try:
        return data.decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError as error:
        if encoding or _is_partly_utf8(data):
            name = (encoding or "utf-8").removesuffix("-sig").upper()
            line = data.count(b"\n", 0, error.start) + 1
            raise refusal("encoding", f"Line {line} is not valid {name} text.") from None
    findings.warn("encoding", "Not UTF-8, so it was read as Windows-1252. Check accented letters.")
    return data.decode("cp1252", errors="replace")


def _marked_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    zeros = tuple(byte == 0 for byte in data[:4])
    unmarked: dict[tuple[bool, ...], str] = {
        (False, True, False, True): "utf-16-le",
        (True, False, True, False): "utf-16-be",
    }
    return unmarked.get(zeros)


def _is_partly_utf8(data: bytes) -> bool:
    """True if most of its non-ASCII bytes are UTF-8, so that the rest are damage."""
    text = data.decode("utf-8", errors="replace")
    non_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    return non_ascii > 2 * text.count("\ufffd")


def _refuse_other_formats(data: bytes) -> None:
    for start, description in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise refusal("format", f"This is {description}. {_ADVICE}")
    if data[257:262] == b"ustar" and b"\0" in data[:257]:
        raise refusal("format", f"This is a tar archive. {_ADVICE}")
    if data.count(b"\0", 0, 1024) > 2:
        raise refusal("format", f"This is not a text file. {_ADVICE}")
