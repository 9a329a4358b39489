"""Compare the texts that a file repeats with those that it is meant to be about."""

from itertools import zip_longest

from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.rows import RowReader
from shroom_scoring.problems import quote


def warn_if_text_differs(row: RowReader, field: str, wanted: object, *, exactly: bool) -> None:
    """Warn if a row has another text in a field than its datapoint has. An empty one is no text.

    Spacing counts only with `exactly`, which is for a text that offsets point into.
    """
    cell = row.get(field)
    if cell == wanted or is_blank(cell) or not isinstance(cell, str):
        return
    given, right = storable_text(cell), str(wanted or "")
    if not exactly:
        given, right = " ".join(given.split()), " ".join(right.split())
    if given != right:
        heading = f"Rows whose {quote(field)} differs from the split's"
        if exactly:
            heading += ", so check their offsets"
        pairs = enumerate(zip_longest(given, right))
        start = next(place for place, (ours, theirs) in pairs if ours != theirs)
        row.warn("other-text", heading, f"from character {start}: {quote(given[start:])}")
