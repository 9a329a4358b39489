"""Read tables from JSON and JSON Lines, in the shapes that programs usually write."""

import json
import re
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from shroom_scoring.files.table import INDEX, Row, Table
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, quote, refusal

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, dtype=np.int8)
_STEP[list(b"[{")] = 1
_STEP[list(b"]}")] = -1
_CHUNK = 1 << 20
_LARGE = 1 << 22
_SHORT = 40
_START = re.compile(r"""\s*(\{|\[\s*([\[\]{"'\d-]|$))""")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read_json(text: str, name: str, limits: Limits) -> Table:
    _check_nesting(text, limits)
    hook = _share_repeats if len(text) > _LARGE else None
    decoder = json.JSONDecoder(strict=False, object_hook=hook)
    try:
        document = decoder.decode(text)
    except json.JSONDecodeError as error:
        if re.match(r"\s*\{[^\r\n]+[\r\n]\s*\{", text):
            return _read_lines(text, name, limits, decoder)
        where = f"line {error.lineno}, column {error.colno}"
        raise refusal("syntax", f"Broken JSON at {where}: {_cause(error)}.") from None
    except (ValueError, RecursionError):
        raise refusal("syntax", "Broken JSON: a value is too long or too deep to read.") from None
    return _table(name, _records(document), None, limits)


def _share_repeats(row: Row) -> Row:
    """Keep one copy of each field name, label and vote, to save memory in a large file."""

    def shared(value: Any) -> Any:
        return sys.intern(value) if type(value) is str and len(value) < _SHORT else value

    return {
        sys.intern(name): [shared(part) for part in value] if type(value) is list else shared(value)
        for name, value in row.items()
    }


def _check_nesting(text: str, limits: Limits) -> None:
    """Refuse JSON that is nested too deeply, before a parser spends memory on it."""
    depth, in_string, escape = 0, 0, b""
    for start in range(0, len(text), _CHUNK):
        chunk = escape + text[start : start + _CHUNK].encode("ascii", errors="ignore")
        chunk = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if chunk.endswith(b"\\") else b""
        marks = np.frombuffer(chunk.translate(None, _NOT_STRUCTURE), dtype=np.uint8)
        if marks.size:
            quoted = (np.cumsum(marks == ord('"')) + in_string) & 1
            depths = depth + np.cumsum(np.where(quoted, 0, _STEP[marks]))
            limits.check_nesting(int(depths.max()))
            depth, in_string = int(depths[-1]), int(quoted[-1])


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 30]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return "it ends too early"
    if rest.startswith("'"):
        return "JSON needs double quotes; write it with json.dump, not print or str"
    return f"{error.msg.lower()} at {quote(rest.splitlines()[0])}"


def _read_lines(text: str, name: str, limits: Limits, decoder: json.JSONDecoder) -> Table:
    findings = Findings()
    records, lines = [], []
    # Not splitlines(): U+2028 and its like may stand inside a string.
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), start=1):
        if not line.strip():
            continue
        try:
            records.append(decoder.decode(line.strip().lstrip("\ufeff").removesuffix(",")))
            lines.append(number)
        except (ValueError, RecursionError) as error:
            cause = _cause(error) if isinstance(error, json.JSONDecodeError) else "too long a value"
            findings.fault("syntax", "Lines that are not JSON", f"line {number} ({cause})")
        limits.check_rows(len(records))
    if not records:
        findings.refuse_if_faulty()
    return replace(_table(name, records, lines, limits), faults=findings.fault.gathered())


def _table(name: str, records: list[Any], lines: list[int] | None, limits: Limits) -> Table:
    limits.check_rows(len(records))
    table = Table(name, records, lines)
    findings = Findings()
    for index, record in enumerate(records):
        if not isinstance(record, dict):
            example = f"{table.place(index)} ({quote(record)})"
            findings.fault("shape", "Rows that are not objects with named fields", example)
    findings.refuse_if_faulty()
    return table


def _records(document: Any) -> list[Any]:
    """Return the rows of a list, a list wrapped in an object, or one of pandas' orientations."""
    if isinstance(document, list):
        return document
    if not document:
        return []
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_split(document)
    if all(isinstance(value, dict) for value in values):
        return _from_nested(document)
    if "id" not in document or isinstance(document["id"], list):
        lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1 and "id" not in document:
            return lists[0]
        if all(isinstance(value, list) for value in values):
            return _from_columns(document)
    return [document]


def _from_columns(columns: dict[str, list[Any]]) -> list[Row]:
    if len({len(values) for values in columns.values()}) > 1:
        sizes = ", ".join(f"{quote(k)} has {len(v):,}" for k, v in list(columns.items())[:10])
        raise refusal("shape", f"The columns differ in length: {sizes}.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _from_split(document: dict[str, Any]) -> list[Row]:
    names, data = [str(name) for name in document["columns"]], document["data"]
    if not all(isinstance(row, list) and len(row) == len(names) for row in data):
        raise refusal("shape", 'Each row of "data" needs one value for each of "columns".')
    rows = [dict(zip(names, row, strict=True)) for row in data]
    index = document.get("index")
    if isinstance(index, list) and len(index) == len(rows):
        return [{INDEX: key, **row} for key, row in zip(index, rows, strict=True)]
    return rows


def _from_nested(document: dict[str, dict[str, Any]]) -> list[Row]:
    """Return the rows of an object of objects, which holds rows by index or columns by name."""
    inner = next(iter(document.values()))
    outer_is_index = all(key.isdecimal() for key in document) or (
        len(document) > len(inner) and not all(key.isdecimal() for key in inner)
    )
    if outer_is_index:
        return [{INDEX: key, **row} for key, row in document.items()]
    rows: dict[str, Row] = {}
    for field, column in document.items():
        for key, value in column.items():
            rows.setdefault(key, {INDEX: key})[field] = value
    return list(rows.values())
