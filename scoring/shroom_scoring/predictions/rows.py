"""Matching the rows of a predictions file to a split's datapoints, by id or by another key."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.cells import is_blank, storable_text, to_id
from shroom_scoring.files.ids import Id, as_typed, loose_key, matched_keys, read_ids
from shroom_scoring.files.nesting import value_at
from shroom_scoring.files.table import INDEX, Table, plain_name
from shroom_scoring.problems import Findings, quote, shorten

_KEY_NAME = re.compile(
    r"index|idx|level_0|row|unnamed: \d+|key|u?uid|.*[_ -](id|idx|index|key)", re.IGNORECASE
)
_DIGITS = re.compile(r"\d+")


def order_by_key(table: Table, dataset: Dataset, findings: Findings) -> list[int] | None:
    """Return each datapoint's row by a column that the split has too, with the same unique values.

    The column may also hold the split's ids under another name.
    """
    for name in table.fields:
        if name == INDEX or not (wanted := _keys_in_split(name, table, dataset)):
            continue
        rows = {key: row for row, key in enumerate(_keys(table.column(name)))}
        if len(rows) == len(wanted) and rows.keys() == set(wanted):
            order = [rows[key] for key in wanted]
            if order != sorted(order):
                text = f"The rows are not in the split's order, and were matched by {quote(name)}."
                findings.warn("by-column", text)
            return order
    return None


def _keys_in_split(name: str, table: Table, dataset: Dataset) -> list[str]:
    """Return what a column would hold in the split's order, or [] if that isn't known."""
    if name in (dataset.items[0].extra or ()):
        return _keys([(item.extra or {}).get(name) for item in dataset.items])
    if dataset.has_ids and _KEY_NAME.fullmatch(name):
        # A column that only counts the file's own rows may equal shuffled ids by chance.
        counts = [list(map(str, range(start, start + len(table.rows)))) for start in (0, 1)]
        if _keys(table.column(name)) not in counts:
            return list(map(loose_key, dataset.positions))
    return []


def _keys(values: list[object]) -> list[str]:
    return [loose_key(to_id(value)) for value in values]


def warn_if_reordered(table: Table, findings: Findings) -> None:
    """Warn of a column that is named like an index and is out of order.

    The official scorer ignores such a column, so the rows stay as they are.
    """
    for name in filter(_KEY_NAME.fullmatch, table.fields):
        keys = [_DIGITS.sub(lambda n: n[0].zfill(20), key) for key in _keys(table.column(name))]
        if len(set(keys)) == len(keys) and keys != sorted(keys):
            text = f"{quote(name)} suggests that the rows were reordered. Sort by it if so"
            findings.warn("maybe-reordered", f"{text}: they were matched by position.")


Order = list[int]
"""For each datapoint, the index of its row."""


def without_skipped(table: Table, dataset: Dataset, findings: Findings) -> Table:
    """Leave out the predictions for rows of the organizer's file that the task skips."""
    if not dataset.skipped:
        return table
    if dataset.has_ids:
        known = dict.fromkeys((*dataset.positions, *dataset.skipped))
        keys = list(map(str, matched_keys(as_typed(table.column("id")), known)))
    elif len(table.rows) == len(dataset.items) + len(dataset.skipped):
        keys = list(map(str, range(len(table.rows))))
    else:
        return table
    skipped = set(dataset.skipped) - dataset.positions.keys()
    for index in (index for index, key in enumerate(keys) if key in skipped):
        text = "Predictions that are ignored, as the task skips their rows"
        findings.warn("skipped", text, table.place(index))
    kept = [index for index, key in enumerate(keys) if key not in skipped]
    # If every row is skipped, the table stays whole, so that its ids are refused as unknown.
    return table.part(kept) if kept else table


def match_rows(
    table: Table, predictions: Sequence[Any], dataset: Dataset, findings: Findings
) -> Sequence[int | None] | None:
    """Return the index of each datapoint's row, or None if the rows can't be matched.

    Rows are matched by id. Without ids they are matched by position, unless their inputs or
    another column that the split has show another order.
    """
    if dataset.has_ids:
        if _are_keys_in_order(table.column("id"), dataset):
            return range(len(table.rows))
        ids = read_ids(table, findings, dataset.positions) or _index_as_ids(table, dataset)
        if ids is not None:
            return _by_id(ids, table, dataset, findings)
    return _without_ids(table, predictions, dataset, findings)


def _are_keys_in_order(cells: list[Any], dataset: Dataset) -> bool:
    return set(map(type, cells)) <= {int, str} and list(map(str, cells)) == list(dataset.positions)


def _without_ids(
    table: Table, predictions: Sequence[Any], dataset: Dataset, findings: Findings
) -> Order | None:
    if len(table.rows) != len(dataset.items):
        text = f"Expected {len(dataset.items):,} rows and found {len(table.rows):,}."
        findings.fault("row-count", f"{text} Without ids, every datapoint needs one row, in order.")
        return None

    if keyed := order_by_key(table, dataset, findings):
        return keyed
    texts = _Inputs(table, dataset)
    order = _position_order(table, findings)
    if texts.show_another_order(order):
        return texts.match(predictions, findings)
    if texts.has_outputs and texts.overlap() < 0.1:
        text = "Almost none of its outputs are this split's. Is it for another one?"
        if dataset.has_ids:
            findings.fault("other-texts", text)
        else:  # the official scorer would score it by position too
            findings.warn("other-texts", text)
    if dataset.has_ids:
        findings.warn("by-position", "The file has no ids, so its rows were matched by position.")
    elif table.find("id") and not _counts_up([to_id(value) for value in table.column("id")]):
        findings.warn("by-position", "This split has no ids, so rows were matched by position.")
    return order


def match_quality(table: Table, dataset: Dataset) -> float:
    """Rate from 0 to 1 how well a file's ids, or else its row count, suit a dataset."""
    table = without_skipped(table, dataset, Findings())
    ids = as_typed(table.column("id")) if table.find("id") else _index_as_ids(table, dataset) or []
    keys = {str(key) for key in matched_keys(ids, dataset.positions) if key is not None}
    if keys and dataset.has_ids:
        shared = len(keys & dataset.positions.keys())
        wanted = shared if dataset.kind.schema.omitted_labels else len(dataset.items)
        return shared / (len(keys) + wanted - shared)
    if len(table.rows) != len(dataset.items):
        return 0.0
    # The right number of rows is weaker evidence than the right ids. Between splits of the same
    # size, the file's outputs decide, if it has any.
    return 0.8 + 0.1 * _Inputs(table, dataset).overlap()


def _by_id(
    ids: list[Id | None], table: Table, dataset: Dataset, findings: Findings
) -> list[int | None]:
    rows = {str(key): index for index, key in enumerate(ids) if key is not None}
    if rows.keys() != dataset.positions.keys():
        _report_other_ids(rows, table, dataset, findings)
    return list(map(rows.get, dataset.positions))


def _report_other_ids(
    rows: dict[str, int], table: Table, dataset: Dataset, findings: Findings
) -> None:
    for key, index in rows.items():
        if key not in dataset.positions:
            example = f"{shorten(key)} ({table.place(index)})"
            findings.fault("unknown-id", "Ids that are not in this split", example)
    for key in dataset.positions:
        if key in rows:
            continue
        if dataset.kind.schema.omitted_labels:
            findings.warn("missing-id", "Ids without a row, taken to have no span", shorten(key))
        else:
            findings.fault("missing-id", "Missing ids", shorten(key))


def _counts_up(values: list[Id | None]) -> bool:
    start = values[0]
    return isinstance(start, int) and values == list(range(start, start + len(values)))


def _numbering(values: list[Id | None]) -> Order | None:
    """Return the rows in the order of their values, if those number them from 0 or 1."""
    rows = {value: row for row, value in enumerate(values)}
    for start in (0, 1):
        numbers = range(start, start + len(values))
        if rows.keys() == set(numbers):
            return [rows[number] for number in numbers]
    return None


def _index(table: Table) -> list[Id | None]:
    return [to_id(row.get(INDEX)) for row in table.rows]


def _index_as_ids(table: Table, dataset: Dataset) -> list[Id | None] | None:
    """Return the unnamed index if it holds ids, as after pandas' `set_index("id")`."""
    index = _index(table)
    ids = matched_keys(as_typed([row.get(INDEX) for row in table.rows]), dataset.positions)
    if None in ids or len(set(ids)) < len(ids) or _counts_up(index):
        return None
    if set(map(str, ids)) == dataset.positions.keys() or not _numbering(index):
        return ids
    return None


def _position_order(table: Table, findings: Findings) -> Order:
    """Return the rows in the file's order, or in that of its index if that numbers them."""
    as_written = list(range(len(table.rows)))
    if (order := _numbering(_index(table))) and order != as_written:
        findings.warn("by-index", "The rows were put in the order of the file's index column.")
        return order
    warn_if_reordered(table, findings)
    return as_written


def _plain(value: object) -> str:
    if isinstance(value, list | dict):  # its forms in files are too many to compare
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if is_blank(value) else " ".join(storable_text(str(value)).casefold().split())


_SAME_VALUES = 0.9
"""The share of its values that a column must have in common with the split's to be the same."""


_Pair = tuple[list[str], list[str]]
"""A column as a file has it, and as the split has it."""


def _plain_columns(table: Table, column: str, wanted: Iterable[object]) -> _Pair:
    return list(map(_plain, table.column(column))), list(map(_plain, wanted))


def _has_same_values(given: list[str], wanted: list[str]) -> bool:
    shared = (Counter(given) & Counter(wanted)).total()
    return len(set(given)) > 1 and shared >= _SAME_VALUES * len(wanted)


class _Inputs:
    """The public inputs that both a file and a dataset have, without case and spacing.

    The output comes first. Without it, the column that best tells datapoints apart does.
    """

    def __init__(self, table: Table, dataset: Dataset) -> None:
        schema, items = dataset.kind.schema, dataset.items
        outputs: list[_Pair] = []
        others: list[_Pair] = []
        for field in schema.input_fields:
            if column := schema.columns.find(table, field):
                pair = _plain_columns(table, column, (item.inputs.get(field) for item in items))
                is_output = field == schema.output_field and dataset.has_texts
                (outputs if is_output else others).append(pair)
        for column in filter(table.find, schema.task.public):
            wanted = (value_at(item.extra or {}, column) for item in items)
            others.append(_plain_columns(table, column, wanted))
        # A column may only share an input's name, as one for the sender's own "model" does.
        others = [pair for pair in others if _has_same_values(*pair)]
        pairs = outputs + sorted(others, key=lambda pair: -len(set(pair[1])))
        self.table, self.has_outputs = table, bool(outputs)
        self.given = list(zip(*(given for given, _ in pairs), strict=True))
        self.wanted = list(zip(*(wanted for _, wanted in pairs), strict=True))

    def overlap(self) -> float:
        """Return the share of the file's outputs that are in the dataset."""
        outputs = {plain_name(texts[0]) for texts in self.wanted if self.has_outputs}
        shared = sum(plain_name(texts[0]) in outputs for texts in self.given)
        return shared / max(len(self.given), 1)

    def show_another_order(self, order: Order) -> bool:
        """Whether some row has another datapoint's texts. A merely edited text doesn't count."""
        if not self.given:
            return False
        whole, outputs = set(self.wanted), {texts[0] for texts in self.wanted}
        for wanted, row in zip(self.wanted, order, strict=True):
            given = self.given[row]
            has_another_output = given[0] != wanted[0] and given[0] in outputs
            if has_another_output or (given != wanted and given in whole):
                return True
        return False

    def match(self, predictions: Sequence[Any], findings: Findings) -> Order | None:
        """Match rows to datapoints by all their inputs, and then the rest by the first alone."""
        rows: dict[int, int] = {}
        for width in (len(self.wanted[0]), 1):
            taken = set(rows.values())
            groups: dict[tuple[str, ...], tuple[list[int], list[int]]]
            groups = defaultdict(lambda: ([], []))
            for position, texts in enumerate(self.wanted):
                if position not in rows:
                    groups[texts[:width]][0].append(position)
            for row, texts in enumerate(self.given):
                if row not in taken:
                    groups[texts[:width]][1].append(row)
            for positions, found in groups.values():
                # Rows with the same texts can be swapped only if they predict the same.
                alike = all(predictions[row] == predictions[found[0]] for row in found)
                if alike and len(positions) == len(found):
                    rows.update(zip(positions, found, strict=True))
        doubtful = sorted(set(range(len(self.given))) - set(rows.values()))
        for row in doubtful:
            text = (
                "Its inputs show another order than the split's. Restore the order, as these rows "
                "can't be matched with certainty"
            )
            findings.fault("order", text, self.table.place(row))
        if doubtful:
            return None
        findings.warn("by-text", "The rows are not in the split's order, and were matched by text.")
        return [rows[position] for position in range(len(self.wanted))]
