"""Reading task and competition files, which are TOML and are often pasted from a page."""

import re
import tomllib
import unicodedata
from typing import Any

from shroom_scoring.files import strip_fence_and_comments
from shroom_scoring.problems import refusal

_PLACE = re.compile(r"at line (\d+), column (\d+)")
_LOOKALIKES = ("Zs", "Cf", "Pi", "Pf", "Pd")
"""The categories of Unicode's spaces, invisible marks, typographic quotes and dashes."""


def parse_toml(text: str, file: str = "") -> dict[str, Any]:
    """Return a file's tables, or raise `Refused`. A Markdown fence around them is ignored."""
    text = strip_fence_and_comments(text.replace("\r\n", "\n"))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"It isn't valid TOML: {error}.{_lookalike(text, str(error))}"
        raise refusal("bad-syntax", cause, file=file) from None


def _lookalike(text: str, error: str) -> str:
    """Name what stands at the place of an error, if the eye would take it for something else."""
    if not (place := _PLACE.search(error)):
        return ""
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
    if rest.startswith("```"):
        return " That is a Markdown fence. Keep only the lines between the fences."
    if rest and not rest[0].isascii() and unicodedata.category(rest[0]) in _LOOKALIKES:
        name = unicodedata.name(rest[0], "").lower()
        return f" That is a {name} (U+{ord(rest[0]):04X}), as pasting leaves them. Type it again."
    return ""
