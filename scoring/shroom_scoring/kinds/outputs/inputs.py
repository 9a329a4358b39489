"""The inputs of a whole output: reading them, and which text it is judged against."""

from collections.abc import Iterator

from shroom_scoring.files.cells import is_blank, storable_text
from shroom_scoring.files.rows import RowReader, read_alike
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.schema import Columns
from shroom_scoring.problems import Findings, quote

TEXTS = ("src", "tgt", "hyp")
TASKS = {
    "DM": "Definition modelling",
    "MT": "Machine translation",
    "PG": "Paraphrase generation",
    "TS": "Text simplification",
    "Sum": "Summarization",
}
REFERENCES = ("src", "tgt", "either")
_DEFAULT_REFERENCE = {"DM": "tgt", "TS": "src", "Sum": "src"}
_USUAL_TASKS = {task.casefold(): task for task in TASKS}


def read_inputs(table: Table, columns: Columns, findings: Findings) -> Iterator[Fields]:
    if "src" in columns and "tgt" in columns and not columns.find(table, "src", "tgt"):
        text = f"It has neither a {quote(columns['src'])} nor a {quote(columns['tgt'])} field."
        findings.fault("no-reference", text)
    if "task" in columns and not columns.find(table, "task"):
        text = f"It has no {quote(columns['task'])} field, so it can't be filtered by NLG task."
        findings.warn("no-task", text)
    texts = ("question", *TEXTS) if "question" in columns else TEXTS
    names = [field for field in ("task", "ref", "model", "src_lang") if columns.find(table, field)]

    def names_in(row: RowReader) -> Fields:
        cells = {field: columns.get(row, field) for field in names}
        return {f: _name(row, columns, f, cell) for f, cell in cells.items() if not is_blank(cell)}

    read = [columns.texts(table, field, findings, required=field == "hyp") for field in texts]
    named = read_alike(table, columns.names(*names), names_in, findings)
    for cells, others in zip(zip(*read, strict=True), named, strict=True):
        yield dict(zip(texts, cells, strict=True), **others)


def _name(row: RowReader, columns: Columns, field: str, value: object) -> str:
    """Read and check the name of a task, a reference, a checkpoint or a language."""
    name = storable_text(str(value).strip())
    if field == "ref":
        if name.casefold() in REFERENCES:
            return name.casefold()
        wanted = f"one of {', '.join(REFERENCES)}"
    elif isinstance(value, list | dict):
        wanted = "a name"
    else:
        return _USUAL_TASKS.get(name.casefold(), name) if field == "task" else name
    text = f"Rows whose {quote(columns.find(row.table, field))} is not {wanted}"
    row.fault(f"bad-{field}", text, quote(value))
    return ""


def reference(inputs: Fields) -> str:
    """Return the side to judge the output against: `src`, `tgt` or `either`.

    If only one side has text, it is that side.
    """
    sides = [side for side in ("src", "tgt") if inputs.get(side, "").strip()]
    if len(sides) == 1:
        return sides[0]
    return str(inputs.get("ref") or _DEFAULT_REFERENCE.get(inputs.get("task", ""), "either"))
