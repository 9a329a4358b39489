"""Reading and writing the gold of a binary dataset."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import FLAGS, FURTHER, HALLUCINATION, SHARE, label_word
from shroom_scoring.kinds.columns import Columns
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Findings, listing, quote

BY_COLUMN = "columns"
"""Where a criterion with several columns keeps the answer in each."""


class _Cell(NamedTuple):
    """How to read one column of the gold."""

    names: tuple[str, ...]
    convert: Callable[[object], Any]
    wanted: str


def read_gold(
    table: Table, criteria: Sequence[Criterion], columns: Columns, findings: Findings
) -> Iterator[Fields] | None:
    cells = {each.name: _cells_of(each, table, columns) for each in criteria}
    flags = _flag_cells(table, columns)
    names = [cell.names for part in (*cells.values(), flags) for cell in part.values()]
    if all(is_blank(value) or value == [] for each in names for value in table.column(*each)):
        return None
    if absent := [name for each in criteria for name in _absent(each, cells[each.name])]:
        text = f"It has labels, but no field {listing(absent)}. It has {listing(table.fields)}."
        findings.fault("no-gold", text)
        return None

    def gold_of(row: RowReader) -> Fields:
        parts = {each.name: _criterion_gold(row, each, cells[each.name]) for each in criteria}
        first = parts.pop(criteria[0].name) | (_read(row, flags) or {})
        return first | {FURTHER: parts} if parts else first

    alike: dict[str, Fields] = {}  # five votes have few patterns, so rows can share their gold
    return (alike.setdefault(repr(gold), gold) for gold in map(gold_of, rows_of(table, findings)))


def _cells_of(criterion: Criterion, table: Table, columns: Columns) -> dict[str, _Cell]:
    """Return how to read each of a criterion's columns that the table has."""
    answer = f"one of {criterion.values}"
    readers: dict[str, tuple[Callable[[object], Any], str]] = {
        criterion.votes: (criterion.read_votes, "a list of labels"),
        **dict.fromkeys((criterion.column, *criterion.field), (criterion.read, answer)),
        criterion.probability_column: (_to_share, "a number from 0 to 1"),
    }
    if table.find(*criterion.field) and criterion.column not in criterion.field:
        del readers[criterion.column]  # it only stands in for them
    return {
        column: _Cell(columns.spelled(column), *reader)
        for column, reader in readers.items()
        if table.find(*columns.spelled(column))
    }


def _flag_cells(table: Table, columns: Columns) -> dict[str, _Cell]:
    readers = dict.fromkeys(FLAGS, (schema.to_label, "a label"))
    readers["fluent"] = (schema.to_flag, "0, 1, true or false")
    found = (flag for flag in FLAGS if columns.find(table, flag))
    return {flag: _Cell(columns.names(flag), *readers[flag]) for flag in found}


def _absent(criterion: Criterion, cells: dict[str, _Cell]) -> list[str]:
    """Return the criterion's columns that a labelled table lacks and can't do without."""
    absent = [column for column in criterion.field if column not in cells]
    has_other_gold = bool(cells.keys() - set(criterion.field))
    return [] if has_other_gold and len(absent) == len(criterion.field) else absent


def _to_share(value: object) -> float | None:
    share = to_number(value)
    return share if share is not None and 0 <= share <= 1 else None


def _read(row: RowReader, cells: dict[str, _Cell]) -> Fields | None:
    """Read the cells that aren't blank. Return None after a fault."""
    read: Fields = {}
    for key, cell in cells.items():
        if not is_blank(value := row.get(*cell.names)):
            read[key] = cell.convert(value)
            if read[key] is None:
                text = f"Rows whose {quote(row.table.find(*cell.names))} is not {cell.wanted}"
                row.fault("bad-gold", text, quote(value))
    return None if None in read.values() else read


def _criterion_gold(row: RowReader, criterion: Criterion, cells: dict[str, _Cell]) -> Fields:
    read = _read(row, cells)
    if read is None:
        return {}
    label, by_column = read.get(criterion.column), {}
    if len(criterion.field) > 1 and criterion.field[0] in cells:
        if blank := [column for column in criterion.field if column not in read]:
            row.fault("no-gold", f"Rows without a label in {quote(blank[0])}, in a labelled file")
            return {}
        by_column = {column: read[column] for column in criterion.field}
        label = any(by_column.values())
    votes, share = read.get(criterion.votes, []), read.get(criterion.probability_column)
    gold = _complete_gold(row, criterion, votes, label, share)
    return gold | {BY_COLUMN: by_column} if by_column else gold


def _complete_gold(
    row: RowReader, criterion: Criterion, votes: list[bool], label: bool | None, share: float | None
) -> Fields:
    """Derive the label and share where they are absent, and check them where they aren't."""
    if votes:
        if share is not None and not schema.agrees_with_votes(share, votes):
            text = f"Rows whose {quote(criterion.probability_column)} contradicts the votes"
            row.fault("contradiction", text, f"{share} for {sum(votes)} of {len(votes)}")
        share = sum(votes) / len(votes)
    elif share is None:
        if label is None:
            text = f"Rows without a label in {quote(criterion.column)}, in a labelled file"
            row.fault("no-gold", text)
            return {}
        share = float(label)
    if len(votes) < criterion.usual_votes:
        how_many = f"fewer than {criterion.usual_votes}" if votes else "no"
        row.warn("few-votes", f"Rows with {how_many} votes")

    winner = schema.majority(share)
    if winner is None and label is None:
        row.fault("tie", "Rows with a tied vote and no label to settle it")
    elif None not in (winner, label) and winner != label:
        basis = "the votes" if votes else quote(criterion.probability_column)
        row.fault("contradiction", f"Rows whose {quote(criterion.column)} contradicts {basis}")
    gold = {"label": label_word(bool(winner if label is None else label)), SHARE: share}
    return {"labels": [label_word(vote) for vote in votes], **gold} if votes else gold


def written_gold(criterion: Criterion, gold: Fields, *, as_numbers: bool) -> Fields:
    """Return a criterion's gold in the task's own columns, and its own values or else 1 and 0."""

    def written(is_yes: bool) -> Any:
        return int(is_yes) if as_numbers else criterion.written(is_yes)

    row: Fields = {}
    if criterion.votes and "labels" in gold:
        row[criterion.votes] = [written(vote == HALLUCINATION) for vote in gold["labels"]]
    answers = gold.get(BY_COLUMN) or {criterion.column: gold["label"] == HALLUCINATION}
    row |= {column: written(is_yes) for column, is_yes in answers.items()}
    follows_from_votes = as_numbers and criterion.votes in row
    if (criterion.probability or criterion.votes) and not follows_from_votes:
        row[criterion.probability_column] = gold[SHARE]
    return row
