"""Reading the inputs of a binary dataset."""

import sys
from collections.abc import Iterator

from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.binary.schema import REFERENCES, TASKS, TEXTS, both_names
from shroom_scoring.kinds.datapoints import Fields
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
    names = [f for f in ("task", "ref", "model", "src_lang") if table.find(*both_names(f))]
    for row in rows_of(table, findings):
        inputs = {field: row.text(field, required=field == "hyp") for field in TEXTS}
        for field in names:
            if not is_blank(value := row.get(*both_names(field))) or field == "task":
                inputs[field] = _name(row, field, value)
        yield inputs


def _name(row: RowReader, field: str, value: object) -> str:
    """Read and check the name of a task, a reference, a checkpoint or a language."""
    name = value.strip() if isinstance(value, str) else None
    choices = _CHOICES.get(field)
    if name is not None and choices is None:
        return sys.intern(storable_text(name))
    if name is not None and choices and name.casefold() in choices:
        return choices[name.casefold()]
    wanted = f"one of {', '.join(choices.values())}" if choices else "a name"
    text = f'Rows whose "{row.table.find(*both_names(field))}" is not {wanted}'
    row.fault(f"bad-{field}", text, quote(value))
    return ""
