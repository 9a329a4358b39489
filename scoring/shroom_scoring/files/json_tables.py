"""Read tables from JSON and JSON Lines."""

import json
import re
import sys
from collections.abc import Collection, Iterator
from typing import Any

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.json_shapes import records_in
from shroom_scoring.files.table import Row, Table
from shroom_scoring.problems import Findings, quote, refusal

_LARGE = 1 << 22
_SHORT = 40
_START = re.compile(r"""\s*+(\{|\[\s*+([\[\]{"'\d-]|$)|"(\\n|[ \[{])++\\")""")
_SECOND_LINE = re.compile(r'\s*+("?\{)[^\r\n]++[\r\n]\s*+\1')
_CONTAINER = re.compile(r"\s*+[\[{]")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def read_json(text: str, name: str, expected: Collection[str], budget: Budget) -> Table:
    """Read a JSON document or JSON Lines. Either may have been encoded as JSON twice."""
    table = _read_once(text, name, expected, budget)
    if table.rows and not table.faults and all(map(_holds_json, table.rows)):
        budget.rows_left += len(table.rows)  # they are counted again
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
    budget.spend_json(text)
    hook = _share_repeats if len(text) > _LARGE else None
    decoder = json.JSONDecoder(strict=False, object_hook=hook)
    try:
        document = decoder.decode(text)
    except json.JSONDecodeError as error:
        if _SECOND_LINE.match(text):
            return _read_lines(text, name, budget, decoder)
        where = f"line {error.lineno}, column {error.colno}"
        raise refusal("syntax", f"Broken JSON at {where}: {_cause(error)}.") from None
    except (ValueError, RecursionError):
        raise refusal("syntax", "Broken JSON: a value is too long or too deep to read.") from None
    records = records_in(document, expected, budget)
    budget.spend_rows(len(records))
    return Table(name, records)


def _share_repeats(row: Row) -> Row:
    """Keep one copy of each field name, label and vote, to save memory in a large file."""

    def shared(value: Any) -> Any:
        return sys.intern(value) if type(value) is str and len(value) < _SHORT else value

    return {
        sys.intern(name): [shared(part) for part in value] if type(value) is list else shared(value)
        for name, value in row.items()
    }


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
            records.append(decoder.decode(line.rstrip().lstrip("\ufeff").removesuffix(",")))
            lines.append(number)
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
