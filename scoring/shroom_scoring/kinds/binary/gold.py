"""Reading the gold of a binary dataset."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from shroom_scoring.datasets import Fields
from shroom_scoring.files.cells import is_blank, to_number
from shroom_scoring.files.table import Table
from shroom_scoring.ids import locate
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import FLAGS, SHARE, label_word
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
    columns = {
        field: table.column(*schema.both_names(field))
        for field in _READERS
        if table.find(*schema.both_names(field))
    }
    if all(is_blank(value) or value == [] for column in columns.values() for value in column):
        return None
    rows = (_Row(table, index, findings).gold(columns) for index in range(len(table.rows)))
    alike: dict[str, Fields] = {}  # five votes have few patterns, so rows can share their gold
    return (alike.setdefault(repr(gold), gold) for gold in rows)


@dataclass
class _Row:
    table: Table
    index: int
    findings: Findings

    def fault(self, code: str, text: str, *details: str) -> None:
        self.findings.fault(code, text, locate(self.table, self.index, *details))

    def gold(self, columns: dict[str, list[Any]]) -> Fields:
        given = {f: v for f, column in columns.items() if not is_blank(v := column[self.index])}
        read = {field: _READERS[field][0](value) for field, value in given.items()}
        unreadable = [field for field, value in read.items() if value is None]
        for field in unreadable:
            text = f'Rows whose "{self.table.find(*schema.both_names(field))}" is not '
            self.fault("bad-gold", text + _READERS[field][1], quote(given[field]))
        if unreadable:
            return {}
        gold = self._settle(read.get("labels", []), read.get("label"), read.get(SHARE))
        return gold | {flag: read[flag] for flag in FLAGS if flag in read}

    def _settle(self, votes: list[bool], label: bool | None, share: float | None) -> Fields:
        """Derive the label and share where they are absent, and check them where they aren't."""
        if votes:
            if share is not None and not schema.agrees_with_votes(share, votes):
                tally = f"{share} for {sum(votes)} of {len(votes)}"
                self.fault("contradiction", f'Rows whose "{SHARE}" contradicts the votes', tally)
            share = sum(votes) / len(votes)
        elif share is None:
            if label is None:
                self.fault("no-gold", "Rows without a label, in a labelled file")
                return {}
            share = float(label)
        if len(votes) < USUAL_VOTES:
            text = f"Rows with {'fewer than five' if votes else 'no'} votes"
            self.findings.warn("few-votes", text, locate(self.table, self.index))

        winner = schema.majority(share)
        if winner is None and label is None:
            self.fault("tie", "Rows with a tied vote and no label to settle it")
        elif None not in (winner, label) and winner != label:
            basis = "the votes" if votes else f'"{SHARE}"'
            self.fault("contradiction", f'Rows whose "label" contradicts {basis}')
        gold = {"label": label_word(bool(winner if label is None else label)), SHARE: share}
        return {"labels": [label_word(vote) for vote in votes], **gold} if votes else gold
