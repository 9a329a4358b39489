"""Check spans against the text that they quote, as in `{"start": 4, "end": 8, "text": "mill"}`.

Annotation tools run in browsers, which count an emoji as two characters, and some programs count
bytes. A span's own text is the only sure sign of either. A span may also be its text alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from shroom_scoring.files.cells import storable_text
from shroom_scoring.problems import quote

Quote = tuple[int, int, str]
"""A span's start and end, and the text that it says it covers."""
Report = Callable[[str, str, str], None]
"""Records a problem, given its code, its heading and a detail."""

_OTHER_UNITS = (
    ("utf-16-offsets", "UTF-16 units", "utf-16-le", 2),
    ("byte-offsets", "the bytes of UTF-8", "utf-8", 1),
)
"""Each other way to count: its warning's code, its name, its encoding and a unit's bytes."""


def located(
    spans: list[list[Any]], text: str | None, *, warn: Report, fault: Report
) -> list[list[Any]]:
    """Give offsets to each span that has its text for a start and None for an end.

    It marks the first occurrence after the previous span, or else the first at all.
    """
    if None not in map(itemgetter(1), spans):
        return spans
    found: list[list[Any]] = []
    for span in spans:
        start = span[0]
        if span[1] is not None:
            found.append(span)
        elif text is None:
            heading = "Spans that are only a text, which can't be found without the outputs"
            fault("no-text", heading, quote(start))
        elif place := _occurrence(storable_text(start), text, found[-1][1] if found else 0):
            found.append([*place, *span[2:]])
        else:
            heading = "Spans whose text is not in the output, so that they mark nothing"
            warn("span-not-found", heading, quote(start))
    return found


def _occurrence(quoted: str, text: str, after: int) -> tuple[int, int] | None:
    start = next((at for at in (text.find(quoted, after), text.find(quoted)) if at >= 0), None)
    return None if start is None or not quoted else (start, start + len(quoted))


@dataclass(frozen=True)
class Offsets:
    """How one row's spans count characters."""

    code_points: dict[int, int]
    """The offset in code points of each one in other units. It is empty if they count the same."""

    @classmethod
    def of(cls, quotes: list[Quote], text: str, *, warn: Report, misfit: Report) -> "Offsets":
        """Work out how the quotes count, and report it unless it is in code points."""
        if not (wrong := AS_GIVEN._misquoted(quotes, text)):
            return AS_GIVEN
        start, end, quoted = wrong[0]
        for code, units, encoding, size in _OTHER_UNITS:
            other = cls(_code_points_by_unit(text, encoding, size))
            if not other._misquoted(quotes, text):
                warn(
                    code, f"Rows whose spans count {units}, converted to characters", quote(quoted)
                )
                return other
        detail = f"{quote(quoted)}, but [{start}, {end}] is {quote(text[max(start, 0) : end])}"
        misfit("span-text", 'Rows with a span whose "text" is not what its offsets cover', detail)
        return AS_GIVEN

    def moved(self, spans: list[list[Any]]) -> list[list[Any]]:
        """Return the spans with their offsets in code points."""
        if not self.code_points:
            return spans
        return [[self._at(start), self._at(end), *rest] for start, end, *rest in spans]

    def _at(self, offset: int) -> int:
        return self.code_points.get(offset, offset)

    def _misquoted(self, quotes: list[Quote], text: str) -> list[Quote]:
        return [
            (start, end, quoted)
            for start, end, quoted in quotes
            if _letters(text[self._at(start) : self._at(end)]) != _letters(quoted)
        ]


AS_GIVEN = Offsets({})


def _letters(text: str) -> str:
    """Drop a text's spaces and line ends, which tools trim and rewrite."""
    return "".join(storable_text(text).split())


def _code_points_by_unit(text: str, encoding: str, size: int) -> dict[int, int]:
    offsets: dict[int, int] = {}
    for position, character in enumerate(text):
        units = len(character.encode(encoding)) // size
        offsets |= dict.fromkeys(range(len(offsets), len(offsets) + units), position)
    return offsets | {len(offsets): len(text)}
