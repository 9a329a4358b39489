"""Reading a table of votes: an item, an annotator and a label in each row."""

from collections.abc import Iterable
from dataclasses import dataclass

from shroom_scoring.annotation.sampling import plain_text
from shroom_scoring.files import read_tables
from shroom_scoring.files.cells import is_blank, to_id
from shroom_scoring.files.ids import as_typed, matched_keys
from shroom_scoring.files.rows import RowReader, rows_of, warn_if_text_differs
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.criteria import ANNOTATOR
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.schemes import Scheme, Vote
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing, printable, quote

LONGEST_NAME = 150

_ITEM = ("item", "item_id", "id")
_TRACK = "track"


@dataclass(frozen=True)
class VotableItem:
    """An item that votes can name."""

    number: int
    key: str
    split: str
    """The name of its split and track, such as `pool.model-aware`."""
    inputs: Fields


@dataclass(frozen=True)
class Ballot:
    item: VotableItem
    annotator: str
    vote: Vote
    place: str


def read_votes(
    data: bytes,
    name: str,
    scheme: Scheme,
    items: Iterable[VotableItem],
    limits: Limits,
    findings: Findings,
) -> list[Ballot]:
    """Read at most one vote per item and annotator. They are usable only if no fault was found."""
    by_key: dict[str, list[VotableItem]] = {}
    for item in items:
        by_key.setdefault(item.key, []).append(item)
    fields = (*_ITEM, *ANNOTATOR, _TRACK, *scheme.vote_fields, *scheme.other_vote_fields)
    ballots: dict[tuple[int, str], Ballot] = {}
    for table in read_tables(data, name, set(map(plain_name, fields)), limits, findings):
        about = findings.about(table.name)
        if not _has_columns(table, scheme, about):
            continue
        keys = matched_keys(as_typed(list(map(_unguarded, table.column(*_ITEM)))), by_key)
        for row, key in zip(rows_of(table, about), keys, strict=True):
            if ballot := _read_row(row, scheme, by_key.get(str(key), [])):
                first = ballots.setdefault(
                    (ballot.item.number, plain_text(ballot.annotator)), ballot
                )
                if first.vote != ballot.vote:
                    text = "Rows that contradict the same annotator's vote on the same item"
                    row.fault("two-votes", text, f"against {first.place}")
                elif first is not ballot:
                    row.warn("repeated-vote", "Rows that repeat a vote, which counts once")
    if not ballots and not findings.fault.gathered():
        findings.about(name).fault("no-votes", "It holds no votes.")
    return list(ballots.values())


def _label_fields(scheme: Scheme) -> tuple[str, ...]:
    return (scheme.vote_fields[0], *scheme.other_vote_fields)


def _has_columns(table: Table, scheme: Scheme, findings: Findings) -> bool:
    wanted = (_ITEM, ANNOTATOR, _label_fields(scheme))
    if absent := [names[0] for names in wanted if not table.find(*names)]:
        text = f"It has no column {listing(absent)}. Its columns are {listing(table.fields)}."
        findings.fault("which-fields", text)
    return not absent


def _read_row(row: RowReader, scheme: Scheme, named: list[VotableItem]) -> Ballot | None:
    # The site's own export of votes marks the ones that don't count in this way.
    if _name(row, "status") in ("excluded", "spare"):
        row.warn("uncounted", "Rows whose status is excluded or spare, passed over")
        return None
    if all(is_blank(row.get(field)) for field in _label_fields(scheme)):
        row.warn("no-label", "Rows without a label, passed over")
        return None
    item, annotator = _item(row, named), " ".join(_name(row, *ANNOTATOR).split())
    if not annotator or len(annotator) > LONGEST_NAME or printable(annotator) != annotator:
        text = f"Rows without an annotator's name of up to {LONGEST_NAME} characters"
        row.fault("bad-annotator", text, quote(row.get(*ANNOTATOR)))
        return None
    if item is None:
        return None
    for field, wanted in item.inputs.items():
        if isinstance(wanted, str) and field not in (*_ITEM, _TRACK):
            warn_if_text_differs(row, field, wanted, exactly=scheme.unit == "character")
    vote = scheme.read_vote(row, item.inputs)
    return Ballot(item, annotator, vote, row.table.place(row.index)) if vote else None


def _item(row: RowReader, found: list[VotableItem]) -> VotableItem | None:
    """Return the one among the items with the row's key that is on the row's track."""
    key, track = row.get(*_ITEM), _name(row, _TRACK).casefold()
    if track:
        found = [item for item in found if track in (item.split, item.split.partition(".")[2])]
    if not found:
        where = (f"track {quote(track)}",) if track else ()
        row.fault("unknown-item", "Rows whose item is not among those selected", quote(key), *where)
    elif len(found) > 1:
        text = 'Rows whose item is in several pools, which a column "track" must tell apart'
        row.fault("which-item", text, " or ".join(item.split for item in found))
    return found[0] if len(found) == 1 else None


def _name(row: RowReader, *fields: str) -> str:
    name = to_id(_unguarded(row.get(*fields)))
    return "" if name is None else str(name)


def _unguarded(cell: object) -> object:
    """Drop the apostrophe that stops a spreadsheet running a name as a formula."""
    return cell[1:] if isinstance(cell, str) and cell[:2] in ("'=", "'+", "'-", "'@") else cell
