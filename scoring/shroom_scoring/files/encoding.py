"""Turn a file's bytes into text, or say what the file is if it isn't one that can be read."""

from shroom_scoring.problems import Findings, Refused, refusal

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "big5hkscs"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
"""Unicode and Windows' code pages. Others, such as UTF-7, would give ASCII another meaning."""

_SIGNATURES: dict[bytes | tuple[bytes, ...], str] = {
    b"\xff\xff\xff\xff": "an Arrow stream",
    b"\0\0\0\0": "not a text file",
    b"\x93NUMPY": "a NumPy array",
    (b"\x80\x04", b"\x80\x05"): "a Python pickle",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"{\\rtf": "rich text",
    (b"<!DOCTYPE html", b"<!doctype html"): "a web page",
    b"version https://git-lfs": "a Git LFS pointer, not the file itself",
}
"""How the files start that people send by mistake and that chardet has no name for."""


def decode(data: bytes, findings: Findings) -> str:
    """Return a file's text, with a warning if it isn't Unicode. Raises `Refused` for non-text."""
    import chardet  # slow to import, and many commands read no file

    for start, description in _SIGNATURES.items():
        if data.startswith(start):
            raise _unreadable(description)
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    encoding, media_type = found["encoding"] or "utf-8", found["mime_type"]
    not_text = f"not a text file (its type is {media_type})"
    # A few control characters are enough for chardet to give a text no encoding and no type.
    if not found["encoding"] and media_type != "application/octet-stream":
        raise _unreadable(not_text)
    try:
        text = data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError:
        damaged = f"{encoding} text that is damaged or cut short"
        raise _unreadable(damaged if found["encoding"] else not_text) from None
    if not (encoding.lower().startswith("utf") or text.isascii()):
        warning = f"It was read as {encoding}. If its letters look wrong, save it as UTF-8."
        findings.warn("encoding", warning)
    return text


def _unreadable(description: str) -> Refused:
    advice = "Save it as JSON, JSON Lines, CSV, TSV, xlsx or Parquet, plain or in a zip or gzip."
    return refusal("format", f"This is {description}. {advice}")
