"""Reading the gold of whole outputs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shroom_scoring.files.cells import is_blank, is_withheld
from shroom_scoring.files.rows import RowReader, read_alike
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.criteria import value_key
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.criteria import (
    CRITERIA,
    FLAGS,
    GIVEN,
    CellReader,
    OutputCriterion,
)
from shroom_scoring.kinds.schema import Columns
from shroom_scoring.problems import Findings, listing, quote

_TRUTHS: dict[object, bool] = {1.0: True, "yes": True, 0.0: False, "no": False}
_LABELS = _TRUTHS | {"hallucination": True, "nothallucination": False}
_HALLUCINATES = CellReader(lambda cell: _LABELS.get(value_key(cell)), "a label")
FLAG_READERS = {
    "fluent": CellReader(lambda cell: _TRUTHS.get(value_key(cell)), "0, 1, true or false"),
    "label_src": _HALLUCINATES,
    "label_tgt": _HALLUCINATES,
}
"""The flags are gold that is never scored: fluency, and a hallucination against either side."""


class _Column(NamedTuple):
    """A column of gold that a table has, under any of its names."""

    names: tuple[str, ...]
    reader: CellReader


def read_gold(
    table: Table, criteria: Sequence[OutputCriterion], columns: Columns, findings: Findings
) -> Iterator[Fields] | None:
    readers = [_LabelReader(each, table, columns) for each in criteria]
    flags = {
        flag: _Column(columns.names(flag), reader)
        for flag, reader in FLAG_READERS.items()
        if columns.find(table, flag)
    }
    found = [*(column for each in readers for column in each.found.values()), *flags.values()]
    if all(_is_empty(cell, each) for each in found for cell in table.column(*each.names)):
        return None
    if all(is_withheld(cell) for each in found for cell in table.column(*each.names)):
        text = "Every label is -1, which the task allows. If they are withheld, leave them out."
        findings.warn("maybe-withheld", text)
    if absent := [name for each in readers for name in each.absent()]:
        text = f"It has labels, but no field {listing(absent)}. It has {listing(table.fields)}."
        findings.fault("no-gold", text)
        return None

    def gold_of(row: RowReader) -> Fields:
        gold = {CRITERIA: {each.criterion.name: each.read(row) for each in readers}}
        return gold | {FLAGS: read} if (read := _convert(row, flags)) else gold

    return read_alike(table, [name for each in found for name in each.names], gold_of, findings)


def _is_empty(cell: object, column: _Column) -> bool:
    """Whether a cell holds no label. A -1 is a withheld one, unless the task allows that value."""
    if is_withheld(cell):
        return column.reader.convert(cell) is None
    return is_blank(cell) or cell == []


class _LabelReader:
    """Reads one criterion's labels from whichever of its columns a table has."""

    def __init__(self, criterion: OutputCriterion, table: Table, columns: Columns) -> None:
        plain = criterion.stand_in
        if plain and table.find(plain.column):
            criterion, self.keeps_values = plain, False
        else:
            # Another spelling has 1 and 0 for labels, which are no values of the task's own.
            is_respelled = table.find(*columns.spelled(criterion.votes)[1:]) is not None
            self.keeps_values = plain is not None or not is_respelled
        self.criterion = criterion
        readers = criterion.gold_readers()
        if table.find(*criterion.field) and criterion.column not in criterion.field:
            # The file has the label's real columns, so the column that stands in for them isn't
            # read.
            del readers[criterion.column]
        self.found = {
            column: _Column(columns.spelled(column), reader)
            for column, reader in readers.items()
            if table.find(*columns.spelled(column))
        }

    def absent(self) -> list[str]:
        """Return the criterion's columns that a labelled table lacks and can't do without."""
        field = self.criterion.field
        absent = [column for column in field if column not in self.found]
        has_other_gold = bool(self.found.keys() - set(field))
        return [] if has_other_gold and len(absent) == len(field) else absent

    def read(self, row: RowReader) -> Fields:
        cells = _convert(row, self.found)
        if cells is None:
            return {}
        label = self.criterion.label_from_cells(row, cells)
        if self.keeps_values and "answer" in label and (given := self._given(row, label, cells)):
            label[GIVEN] = given
        return label

    def _given(self, row: RowReader, label: Fields, cells: Fields) -> Fields:
        """Return the row's own values for the label's answers and votes."""
        criterion, given = self.criterion, {}
        if (answered := criterion.answers_by_column(label)).keys() <= cells.keys():
            given["values"] = [criterion.own_value(row.get(*self.found[c].names)) for c in answered]
        if "votes" in label:
            votes = criterion.vote_cells(row.get(*self.found[criterion.votes].names))
            given["votes"] = list(map(criterion.own_value, votes or ()))
        return given


def _convert(row: RowReader, columns: dict[str, _Column]) -> Fields | None:
    """Convert a row's cells that aren't blank. Return None after a fault."""
    cells: Fields = {}
    for key, (names, reader) in columns.items():
        if not is_blank(cell := row.get(*names)):
            cells[key] = reader.convert(cell)
            if cells[key] is None:
                text = f"Rows whose {quote(row.table.find(*names))} is not {reader.expected}"
                row.fault("bad-gold", text, quote(cell))
    return None if None in cells.values() else cells
