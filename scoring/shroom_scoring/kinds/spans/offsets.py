"""Check spans against the text that they quote, as in `{"start": 4, "end": 8, "text": "mill"}`.

Annotation tools run in browsers, which count an emoji as two characters. A span's own text is the
only sure sign of that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shroom_scoring.files.cells import storable_text, to_number, to_records
from shroom_scoring.problems import quote

Quote = tuple[int, int, str]
"""A span's start and end, and the text that it says it covers."""
Report = Callable[[str, str, str], None]
"""Records a problem, given its code, its heading and a detail."""


def quotes_in(*cells: object) -> list[Quote]:
    """Return the spans in these cells that carry their text."""
    quotes = []
    for span in (each for cell in cells for each in to_records(cell, "start") or ()):
        if isinstance(span, dict) and isinstance(text := span.get("text"), str) and text.strip():
            start, end = to_number(span.get("start")), to_number(span.get("end"))
            if start is not None and end is not None and start < end:
                quotes.append((int(start), int(end), text))
    return quotes


@dataclass(frozen=True)
class Offsets:
    """How one row's spans count characters."""

    code_points: dict[int, int]
    """The offset in code points of each one in UTF-16 units. It is empty if they count the same."""
    fit: bool = True
    """Whether the spans then cover the texts that they quote."""

    @classmethod
    def of(cls, quotes: list[Quote], text: str, *, warn: Report, misfit: Report) -> "Offsets":
        """Work out how the quotes count, and report it unless it is in code points."""
        if not (wrong := AS_GIVEN._misquoted(quotes, text)):
            return AS_GIVEN
        as_utf_16 = cls(_code_points_by_unit(text))
        start, end, quoted = wrong[0]
        if not as_utf_16._misquoted(quotes, text):
            heading = "Rows whose spans count UTF-16 units, converted to characters"
            warn("utf-16-offsets", heading, quote(quoted))
            return as_utf_16
        detail = f"{quote(quoted)}, but [{start}, {end}] is {quote(text[max(start, 0) : end])}"
        misfit("span-text", 'Rows with a span whose "text" is not what its offsets cover', detail)
        return cls({}, fit=False)

    def moved(self, spans: list[list[Any]]) -> list[list[Any]]:
        """Return the spans with their offsets in code points."""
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


def _code_points_by_unit(text: str) -> dict[int, int]:
    offsets, units = {}, 0
    for position, character in enumerate(text):
        offsets[units] = offsets[units + 1] = position
        units += 2 if ord(character) > 0xFFFF else 1
    return offsets | {units: len(text)}
