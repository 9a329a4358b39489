"""Reading the inputs of a binary dataset."""

import sys
from collections.abc import Iterator

from shroom_scoring.datasets import Fields
from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.table import Table
from shroom_scoring.ids import locate
from shroom_scoring.kinds.binary.schema import REFERENCES, TASKS, TEXTS, both_names
from shroom_scoring.problems import Findings, quote

_CHOICES = {
    "task": {task.casefold(): task for task in TASKS},
    "ref": {side: side for side in REFERENCES},
}


def read_inputs(table: Table, findings: Findings) -> Iterator[Fields]:
    if not table.find("hyp"):  # gold alone
        yield from ({} for _ in table.rows)
        return
    if not table.find("src", "tgt"):
        findings.fault("no-reference", 'It has neither a "src" nor a "tgt" field.')
    if not table.find(*both_names("task")):
        findings.warn("no-task", 'It has no "task" field, so it can\'t be filtered by NLG task.')
    columns = {
        field: table.column(*both_names(field))
        for field in (*TEXTS, "task", "ref", "model", "src_lang")
        if field in TEXTS or table.find(*both_names(field))
    }
    present = {field: table.spellings(field) for field in TEXTS}
    for index, row in enumerate(table.rows):
        inputs = {}
        for field, column in columns.items():
            value = column[index]
            if field in TEXTS:
                if field == "hyp" and not any(name in row for name in present[field]):
                    findings.fault("no-output", 'Rows without "hyp"', locate(table, index))
                inputs[field] = (
                    _text(value, field, table, index, findings) if present[field] else ""
                )
            elif not is_blank(value) or field == "task":
                inputs[field] = _name(value, field, table, index, findings)
        yield inputs


def _text(value: object, field: str, table: Table, index: int, findings: Findings) -> str:
    if isinstance(value, list | dict):
        findings.fault("bad-text", f'Rows whose "{field}" is not text', locate(table, index))
    elif not isinstance(value, str) and is_blank(value):
        text = f'Rows whose "{field}" is null or NaN, loaded as empty'
        findings.warn("empty-text", text, locate(table, index))
    else:
        clean = storable_text(str(value))
        if clean != str(value):
            text = f'Rows whose "{field}" has invalid characters, replaced by U+FFFD'
            findings.warn("invalid-characters", text, locate(table, index))
        return clean
    return ""


def _name(value: object, field: str, table: Table, index: int, findings: Findings) -> str:
    """A task, a reference, a checkpoint or a language."""
    name = value.strip() if isinstance(value, str) else None
    choices = _CHOICES.get(field)
    if name is not None and choices is None:
        return sys.intern(storable_text(name))
    if name is not None and choices and name.casefold() in choices:
        return choices[name.casefold()]
    wanted = f"one of {', '.join(choices.values())}" if choices else "a name"
    text = f'Rows whose "{table.find(*both_names(field))}" is not {wanted}'
    findings.fault(f"bad-{field}", text, locate(table, index, quote(value)))
    return ""
