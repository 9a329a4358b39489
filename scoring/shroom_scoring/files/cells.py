"""Convert single values, however a program or a spreadsheet wrote them."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from shroom_scoring.files.literals import looks_like_literal, parse_literal

T = TypeVar("T")

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_WHOLE = re.compile(r"([+-]?[0-9]{1,40})(?:[.,]0*)?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE = " \t\r\n\u00a0\u202f\u200b\ufeff"


def is_blank(value: object) -> bool:
    """Whether a value is null, NaN or an empty cell."""
    if isinstance(value, str):
        return not value.strip(_INVISIBLE)
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_withheld(value: object) -> bool:
    """Whether a label is -1 or a list of them, as Hugging Face datasets mark a withheld one."""
    value = to_structure(value)
    if isinstance(value, list):
        return bool(value) and all(map(is_withheld, value))
    return to_number(value) == -1


def _bare(text: str) -> str:
    """Strip padding and a spreadsheet's text marks from a number, and make its minus ASCII."""
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)  # full-width digits
    return text.strip(_INVISIBLE).removeprefix("=").strip("'\"").replace("\u2212", "-")


def to_number(value: object) -> float | None:
    """Read a finite number, also from `"0.5"`, `"0,5"`, `"50%"` or `"tensor(0.5)"`, or None."""
    if type(value) is float:
        return value if math.isfinite(value) else None
    if isinstance(value, str) and value.endswith(")"):
        value = to_structure(value)
    if isinstance(value, str):
        text = _bare(value)
        if text.endswith("%"):
            text = text[:-1].rstrip() + "e-2"
        value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    if not isinstance(value, int | float):
        return None
    try:
        return float(value) if math.isfinite(value) else None
    except OverflowError:
        return None


def to_id(value: object) -> int | str | None:
    """Read an id, so that `7`, `"7"` and `7.0` all give 7. Return None if it can't be one."""
    if isinstance(value, int):
        return None if isinstance(value, bool) else value
    if isinstance(value, str) and value.isdecimal() and value.isascii() and len(value) <= 40:
        return int(value)
    if is_blank(value):
        return None
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() else str(value)
    if isinstance(value, str):
        whole = _WHOLE.fullmatch(_bare(value))
        return int(whole[1]) if whole else storable_text(value.strip(_INVISIBLE))
    return None


def typed_text(text: str) -> str:
    """Return an id as it was typed, without padding or the text marks of a spreadsheet."""
    bare = _bare(text)
    return bare if _WHOLE.fullmatch(bare) else storable_text(text.strip(_INVISIBLE))


def to_list(value: object) -> list[Any] | None:
    """Read a list of short values, also from a cell such as `['a', 'b']`, `a;b` or `[0 1 1]`."""
    value = to_structure(value)
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return None
    text = value.strip().strip("[]()")
    if quoted := re.findall(r"""['"]([^'"]*)['"]""", text):
        return quoted
    separator = r"[\s,;|]+" if re.fullmatch(r"[\d\s.,;|]*", text) else r"[,;|]"
    return [part.strip() for part in re.split(separator, text) if part.strip()]


def to_structure(value: object) -> Any:
    """Parse a cell that holds a list or object as JSON, Python or NumPy writes it.

    Other values are unchanged.
    """
    if isinstance(value, str) and looks_like_literal(value):
        for parse in (json.loads, parse_literal):
            with suppress(ValueError, RecursionError):
                return parse(value)
    return value


def to_records(value: object, *keys: str) -> list[Any] | None:
    """Read a list, also from an object with a list under each key, one of which is in `keys`.

    Hugging Face `datasets` turns a list of objects into such an object.
    """
    value = to_structure(value)
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or value.keys().isdisjoint(keys):
        return None
    if not all(isinstance(each, list) for each in value.values()):
        return None
    if len(set(map(len, value.values()))) > 1:
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]


def converted(cells: Sequence[object], convert: Callable[[object], T]) -> list[T]:
    """Convert a column. Labels repeat, so each distinct text or whole number is converted once."""
    if set(map(type, cells)) <= {str, int}:
        convert = {cell: convert(cell) for cell in set(cells)}.__getitem__
    return list(map(convert, cells))


def to_bit(value: object) -> bool | None:
    number = to_number(value)
    return bool(number) if number in (0, 1) else None


def storable_text(text: str) -> str:
    """Replace NUL and lone surrogates, which databases refuse. Offsets stay the same."""
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def _is_storable(values: list[Any]) -> bool:
    """Whether a list is plainly one of texts or numbers, such as tokens, that need no change."""
    types = set(map(type, values))
    if types == {str}:
        return not _UNSTORABLE.search("".join(values))
    return types == {float} and math.isfinite(sum(values))


def storable(value: object) -> Any:
    """Convert a value to strict JSON that any database accepts."""
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return value if _is_storable(value) else [storable(part) for part in value]
    if isinstance(value, dict):
        return {storable_text(key): storable(part) for key, part in value.items()}
    return value
