"""Read tables from JSON and JSON Lines, in the shapes that programs usually write."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import copy
from typing import Any

import jiter

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.table import INDEX, VALUE, Row, Table, plain_name
from shroom_scoring.problems import Findings, Refused, quote, refusal

_START = re.compile(r"""\s*+(\{|\[\s*+([\[\]{"'\d-]|$)|"(\\n|[ \[{])++\\")""")
_SECOND_LINE = re.compile(r'\s*+("?\{)[^\r\n]++[\r\n]\s*+\1')
_PLAIN_START = re.compile(rb'\s*+\[?\s*+\{\s*+"')
_BETWEEN = re.compile(r"[\s,\ufeff]++")
_CONTAINER = re.compile(r"\s*+[\[{]")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read_well_formed(
    data: bytes, name: str, expected: Collection[str], budget: Budget
) -> Table | None:
    """Read a file that is standard JSON or JSON Lines, has no fault and is within the budget.

    Any other file gives None and spends nothing, and is left to `read_json`. jiter is twice as
    fast as `json`, and keeps one copy of each short text, such as a label.
    """
    if not _PLAIN_START.match(data):
        return None
    trial = copy(budget)
    with suppress(ValueError, Refused):
        trial.check_lines(data)
        trial.spend_json(data)
        table = _parsed(data, name, expected, trial)
        trial.spend_rows(len(table.rows))
        if set(map(type, table.rows)) == {dict}:
            budget.rows_left, budget.values_left = trial.rows_left, trial.values_left
            return table
    return None


def _parsed(data: bytes, name: str, expected: Collection[str], budget: Budget) -> Table:
    with suppress(ValueError):
        return Table(name, _records_in(jiter.from_json(data), expected, budget))
    lines = enumerate(io.BytesIO(data), start=1)
    rows = {number: jiter.from_json(line) for number, line in lines if not line.isspace()}
    return Table(name, list(rows.values()), list(rows))


def read_json(text: str, name: str, expected: Collection[str], budget: Budget) -> Table:
    """Read a JSON document or JSON Lines. Either may have been encoded as JSON twice."""
    if table := read_well_formed(text.encode(), name, expected, budget):
        return table
    table = _read_once(text, name, expected, budget)
    if table.rows and not table.faults and all(map(_holds_json, table.rows)):
        # Give these rows back to the budget, since the second reading counts them again.
        budget.rows_left += len(table.rows)
        inner = "\n".join(re.sub(r"[\r\n]", " ", str(row)) for row in table.rows)
        table = _read_once(inner, name, expected, budget)
    findings = Findings()
    for index, record in enumerate(table.rows):
        if not isinstance(record, dict):
            example = f"{table.place(index)} ({quote(record)})"
            findings.fault("shape", "Rows that are not objects with named fields", example)
    findings.refuse_if_faulty()
    return table


def _holds_json(record: object) -> bool:
    return isinstance(record, str) and bool(_CONTAINER.match(record))


def _read_once(text: str, name: str, expected: Collection[str], budget: Budget) -> Table:
    budget.spend_json(text.encode("ascii", errors="ignore"))
    decoder = json.JSONDecoder(strict=False)
    try:
        first, end = decoder.raw_decode(text, _skip(text, 0))
        is_alone = _skip(text, end) == len(text)
        if not is_alone and _SECOND_LINE.match(text):
            return _read_lines(text, name, budget, decoder)
        appended = _appended(text, end, decoder)
    except json.JSONDecodeError as error:
        if _SECOND_LINE.match(text):
            return _read_lines(text, name, budget, decoder)
        where = f"line {error.lineno}, column {error.colno}"
        raise refusal("syntax", f"Broken JSON at {where}: {_cause(error)}.") from None
    except (ValueError, RecursionError):
        raise refusal("syntax", "Broken JSON: a value is too long or too deep to read.") from None
    if is_alone:
        records = _records_in(first, expected, budget)
    else:
        records = [*first, *appended] if isinstance(first, list) else [first, *appended]
    budget.spend_rows(len(records))
    return Table(name, records)


def _skip(text: str, start: int) -> int:
    """Return where the next value starts, after any spaces, commas and byte order marks."""
    gap = _BETWEEN.match(text, start)
    return gap.end() if gap else start


def _appended(text: str, start: int, decoder: json.JSONDecoder) -> list[Any]:
    """Return the rows in values that are written one after another, each a row or a list."""
    records: list[Any] = []
    while (start := _skip(text, start)) < len(text):
        value, start = decoder.raw_decode(text, start)
        records += value if isinstance(value, list) else [value]
    return records


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 30]
    before = error.doc[max(error.pos - 200, 0) : error.pos].rstrip()
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return "it ends too early"
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("]", "}"))):
        return "a comma follows the last entry, which JSON doesn't allow; remove it"
    if rest.startswith(("'", "True", "False", "None")):
        return "JSON needs double quotes, true and null; write it with json.dump, not print or str"
    return f"{error.msg.lower()} at {quote(rest.splitlines()[0])}"


def _read_lines(text: str, name: str, budget: Budget, decoder: json.JSONDecoder) -> Table:
    findings = Findings()
    records, lines = [], []
    is_broken = False
    for number, line in _lines(text):
        budget.spend_rows(1)
        if is_broken:  # a quote that was left open may have hidden these values from the count
            budget.spend_values(line.count(","))
        try:
            found = _appended(line, 0, decoder)
            budget.spend_rows(max(len(found) - 1, 0))
            records += found
            lines += [number] * len(found)
        except (ValueError, RecursionError) as error:
            cause = _cause(error) if isinstance(error, json.JSONDecodeError) else "too long a value"
            findings.fault("syntax", "Lines that are not JSON", f"line {number} ({cause})")
            is_broken = True
    if not records:
        findings.refuse_if_faulty()
    return Table(name, records, lines, findings.fault.gathered())


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that isn't blank, with its number."""
    # Not splitlines(): U+2028 and its like may stand inside a string.
    newline = "\n" if "\n" in text else "\r"
    number, counted = 1, 0
    for line in re.finditer(rf"\S[^{newline}]*", text):
        number += text.count(newline, counted, line.start())
        counted = line.end()
        yield number, line[0]


def _records_in(document: Any, expected: Collection[str], budget: Budget) -> list[Any]:
    """Return the rows of a list, of an object around a list or by id, or of pandas' shapes."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return [document]
    if not document:
        return []
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _from_split(document)
    if all(isinstance(value, dict) for value in values):
        return _from_nested(document, expected, budget)
    if _is_by_id(document, expected, budget):
        budget.check_rows(len(document))
        return [{INDEX: key, "id": key, VALUE: value} for key, value in document.items()]
    if "id" not in document or isinstance(document["id"], list):
        lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1 and "id" not in document:
            return lists[0]
        if all(isinstance(value, list) for value in values):
            return _from_columns(document, budget)
    return [document]


def _is_by_id(document: dict[str, Any], expected: Collection[str], budget: Budget) -> bool:
    """Whether an object's keys are ids: none is a known field, and nearly all have a digit."""
    if len(document) > budget.limits.columns:
        return True
    numbered = sum(any(map(str.isdigit, key[-200:])) for key in document)
    return len(document) > 1 and numbered > 0.9 * len(document) and not _knows(document, expected)


def _knows(names: Collection[str], expected: Collection[str]) -> bool:
    return any(plain_name(name) in expected for name in names)


def _from_columns(columns: dict[str, list[Any]], budget: Budget) -> list[Row]:
    if len({len(values) for values in columns.values()}) > 1:
        sizes = ", ".join(f"{quote(k)} has {len(v):,}" for k, v in list(columns.items())[:10])
        raise refusal("shape", f"The columns differ in length: {sizes}.")
    budget.check_rows(len(next(iter(columns.values()))))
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


def _from_nested(
    document: dict[str, dict[str, Any]], expected: Collection[str], budget: Budget
) -> list[Row]:
    """Return the rows of an object of objects, which holds rows by index or columns by name."""
    inner = next(iter(document.values()))
    budget.check_rows(max(len(document), *map(len, document.values())))
    outer_is_index = (
        all(key.isdecimal() for key in document)
        or (len(document) > len(inner) and not all(key.isdecimal() for key in inner))
        or (not _knows(document, expected) and _knows(inner, expected))
    )
    if outer_is_index:
        return [{INDEX: key, **row} for key, row in document.items()]
    rows: dict[str, Row] = {}
    for field, column in document.items():
        for key, value in column.items():
            rows.setdefault(key, {INDEX: key})[field] = value
        budget.check_rows(len(rows))
    return list(rows.values())
