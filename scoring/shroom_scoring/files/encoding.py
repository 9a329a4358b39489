"""Turn a file's bytes into text."""

import math

from charset_normalizer import from_bytes

from shroom_scoring.files.other_formats import refuse_binary, refuse_other_formats
from shroom_scoring.problems import Findings

# Latin-1 takes any bytes, even the five that Windows-1252 lacks, so some encoding always fits.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]


def decode(data: bytes, findings: Findings) -> str:
    """Return a file's text, with a warning if it isn't Unicode. Raises `Refused` for non-text."""
    refuse_other_formats(data)
    # Almost any even number of bytes is valid UTF-16, but a table in it has a zero byte early on.
    may_be_wide = 0 in data[:2]
    match = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        cp_exclusion=None if may_be_wide else _UNMARKED_UTF_16,
        threshold=math.inf,  # the default rejects what doesn't look like prose, as tables may not
        # Every byte must decode, but only the first characters are judged for looking like text.
        # Otherwise, unusual characters in a cell can make valid UTF-8 lose to another encoding.
        steps=1,
        chunk_size=16 if may_be_wide else 1,
        preemptive_behaviour=False,  # "charset=..." inside a text says nothing about the file
    )[0]
    text = str(match).lstrip("\ufeff")
    refuse_binary(text)
    if not match.encoding.startswith("utf"):
        warning = "Not UTF-8, so it was read as Windows-1252. Check accented letters."
        findings.warn("encoding", warning)
    return text
