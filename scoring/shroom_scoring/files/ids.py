"""Ids: kept as they were typed, and matched leniently where that is certain."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from shroom_scoring.files.cells import to_id, typed_text
from shroom_scoring.files.table import Table
from shroom_scoring.problems import Findings, quote, shorten

LONGEST_ID = 200
BETWEEN_PARTS = "/"

Id = int | str

_EXACT_DIGITS = 15
"""How many digits a spreadsheet keeps of a number, and about as many as JavaScript does."""
_LEAST_ROUNDED: int = 10**_EXACT_DIGITS
_PLAIN_NUMBER = re.compile(rf"-?(0|[1-9][0-9]{{0,{_EXACT_DIGITS - 1}}})([.,]0*)?")
_ROUNDED = re.compile(r"(^|/)[1-9](([.,][0-9]+)?[eE]\+[1-9][0-9]|[0-9]{14}0{3,})($|/)")
"""Matches `1.40294E+18`, and a long number with only zeros after its first 15 digits."""


def as_typed(cells: Sequence[Any]) -> list[Id | None]:
    """Read a column of ids. Its texts become numbers only if that loses nothing in any of them."""
    if set(map(type, cells)) == {int}:
        return list(cells)
    texts = {index: typed_text(cell) for index, cell in enumerate(cells) if isinstance(cell, str)}
    if all(_PLAIN_NUMBER.fullmatch(text) for text in texts.values() if text):
        return list(map(to_id, cells))
    return [texts[at] or None if at in texts else to_id(cell) for at, cell in enumerate(cells)]


def joined_ids(columns: Sequence[Sequence[object]]) -> list[Id | None]:
    """Return the ids that several columns make up, such as `R7/2/title`."""

    def escaped(part: Id | None) -> str:
        return "" if part is None else str(part).replace("%", "%25").replace(BETWEEN_PARTS, "%2F")

    rows = (list(map(escaped, parts)) for parts in zip(*map(as_typed, columns), strict=True))
    return [BETWEEN_PARTS.join(parts) if any(parts) else None for parts in rows]


def parts_of(identifier: Id) -> list[Id]:
    """Return each column's part of an id that `joined_ids` made."""
    parts = map(unquote, str(identifier).split(BETWEEN_PARTS))
    return [int(p) if _PLAIN_NUMBER.fullmatch(p) and p.isdecimal() else p for p in parts]


def loose_key(identifier: object) -> str:
    """Return what is left of an id once a spreadsheet has taken its numbers for numbers."""
    return BETWEEN_PARTS.join(str(to_id(part)) for part in str(identifier).split(BETWEEN_PARTS))


def matched_keys(ids: Sequence[Id | None], keys: Collection[str]) -> list[Id | None]:
    """Replace each id that isn't among the keys by the only key that it can stand for, if any."""
    if all(map(keys.__contains__, map(str, ids))) or ids.count(None) == len(ids):
        return list(ids)
    loose = [loose_key(key) for key in keys]
    counts = Counter(loose)
    only = {plain: key for plain, key in zip(loose, keys, strict=True) if counts[plain] == 1}
    return [
        each if each is None or str(each) in keys else only.get(loose_key(each), each)
        for each in ids
    ]


def read_ids(
    table: Table, findings: Findings, keys: Mapping[str, int] | None = None
) -> list[Id | None] | None:
    """Return each row's id, or None if no row has one. A faulty or repeated id becomes None.

    With the `keys` of a split, an id that is only written in another way becomes that key.
    """
    values = table.column("id")
    ids = as_typed(values)
    if ids.count(None) == len(ids):
        return None
    if keys is not None:
        ids = matched_keys(ids, keys)
    _check_for_rounding(table, ids, keys, findings)
    texts = set(map(str, ids))
    if None not in ids and len(texts) == len(ids) and max(map(len, texts)) <= LONGEST_ID:
        return ids
    first: dict[str, int] = {}
    for index, identifier in enumerate(ids):
        if identifier is None or len(key := str(identifier)) > LONGEST_ID:
            example = f"{table.place(index)} ({quote(values[index])})"
            findings.fault("bad-id", "Rows without a usable id", example)
            ids[index] = None
        elif first.setdefault(key, index) != index:
            places = f"{table.place(first[key])} and {table.place(index)}"
            findings.fault("repeated-id", "Repeated ids", f"{shorten(key)} ({places})")
            ids[index] = None
    return ids


def _check_for_rounding(
    table: Table, ids: Sequence[Id | None], keys: Mapping[str, int] | None, findings: Findings
) -> None:
    """Report ids that look like rounded numbers: as a fault if a split lacks them, else warn."""
    note = findings.warn if keys is None else findings.fault
    text = "Ids that a spreadsheet seems to have rounded; format their column as text"
    cells = table.column("id")
    if set(map(type, cells)) == {int} and max(cells) < _LEAST_ROUNDED:
        return
    for index, cell in enumerate(cells):
        if _is_rounded(cell) and str(ids[index]) not in (keys or ()):
            note("rounded-id", text, f"{table.place(index)} ({quote(cell)})")


def _is_rounded(cell: object) -> bool:
    if isinstance(cell, float):
        return abs(cell) >= _LEAST_ROUNDED
    is_short = isinstance(cell, int) and cell < _LEAST_ROUNDED
    return not is_short and bool(_ROUNDED.search(str(cell).strip()))
