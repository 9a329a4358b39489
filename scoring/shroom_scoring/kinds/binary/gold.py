"""Reading the gold of a binary dataset."""

from collections.abc import Callable, Iterator
from typing import Any

from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import FLAGS, SHARE, label_word
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Findings, quote

USUAL_VOTES = 5


def _to_share(value: object) -> float | None:
    share = to_number(value)
    return share if share is not None and 0 <= share <= 1 else None


_READERS: dict[str, tuple[Callable[[object], Any], str]] = {
    "labels": (schema.to_votes, "a list of labels"),
    "label": (schema.to_label, "a label"),
    SHARE: (_to_share, "a number from 0 to 1"),
    "fluent": (schema.to_flag, "0, 1, true or false"),
    "label_src": (schema.to_label, "a label"),
    "label_tgt": (schema.to_label, "a label"),
}


def read_gold(table: Table, findings: Findings) -> Iterator[Fields] | None:
    fields = [field for field in _READERS if table.find(*schema.both_names(field))]
    cells = (cell for field in fields for cell in table.column(*schema.both_names(field)))
    if all(is_blank(cell) or cell == [] for cell in cells):
        return None
    rows = (_gold(row, fields) for row in rows_of(table, findings))
    alike: dict[str, Fields] = {}  # five votes have few patterns, so rows can share their gold
    return (alike.setdefault(repr(gold), gold) for gold in rows)


def _gold(row: RowReader, fields: list[str]) -> Fields:
    given: Fields = {}
    read: Fields = {}
    for field in fields:
        cell = row.get(*schema.both_names(field))
        if not is_blank(cell):
            convert, _ = _READERS[field]
            given[field], read[field] = cell, convert(cell)
    unreadable = [field for field, value in read.items() if value is None]
    for field in unreadable:
        text = f'Rows whose "{row.table.find(*schema.both_names(field))}" is not '
        row.fault("bad-gold", text + _READERS[field][1], quote(given[field]))
    if unreadable:
        return {}
    gold = _complete_gold(row, read.get("labels", []), read.get("label"), read.get(SHARE))
    return gold | {flag: read[flag] for flag in FLAGS if flag in read}


def _complete_gold(
    row: RowReader, votes: list[bool], label: bool | None, share: float | None
) -> Fields:
    """Derive the label and share where they are absent, and check them where they aren't."""
    if votes:
        if share is not None and not schema.agrees_with_votes(share, votes):
            tally = f"{share} for {sum(votes)} of {len(votes)}"
            row.fault("contradiction", f'Rows whose "{SHARE}" contradicts the votes', tally)
        share = sum(votes) / len(votes)
    elif share is None:
        if label is None:
            row.fault("no-gold", "Rows without a label, in a labelled file")
            return {}
        share = float(label)
    if len(votes) < USUAL_VOTES:
        row.warn("few-votes", f"Rows with {'fewer than five' if votes else 'no'} votes")

    winner = schema.majority(share)
    if winner is None and label is None:
        row.fault("tie", "Rows with a tied vote and no label to settle it")
    elif None not in (winner, label) and winner != label:
        basis = "the votes" if votes else f'"{SHARE}"'
        row.fault("contradiction", f'Rows whose "label" contradicts {basis}')
    gold = {"label": label_word(bool(winner if label is None else label)), SHARE: share}
    return {"labels": [label_word(vote) for vote in votes], **gold} if votes else gold
