"""Decide which split each file of an upload is for, by the choice made, its name or its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.ids import as_typed, matched_keys
from shroom_scoring.files.names import mentioned, official_name
from shroom_scoring.files.table import Table
from shroom_scoring.predictions.rows import match_quality
from shroom_scoring.problems import Findings, refusal

LIKELY = 0.5
"""The lowest `match_quality` at which a file is taken to be meant for a split."""
STRAY_SHARE = 0.1
"""The largest share of a track's ids that can be in another track's file by accident."""

_IdsBySplit = dict[tuple[str, str], dict[str, int]]


@dataclass(frozen=True, eq=False)
class Target:
    """A split that predictions may be for, in the phase that takes them."""

    phase: str
    split: str
    track: str
    dataset: Dataset
    is_open: bool = True

    def __str__(self) -> str:
        return f"{self.phase} / {self.track}"


def route(
    tables: Sequence[Table], targets: Sequence[Target], chosen: Sequence[Target], findings: Findings
) -> dict[Target, Table]:
    """Give each table one of the `chosen` targets, which the sender picked from all `targets`."""
    routed: dict[Target, Table] = {}
    tables = [part for table in tables for part in divide_by_track(table, targets)]
    for table in _leave_out_unchosen(tables, targets, chosen, findings):
        about = findings.about(table.name)
        candidates = _candidates(table, chosen)
        if len(candidates) != 1:
            _ask_for_choice(table, candidates, chosen, about)
        elif rival := routed.get(candidates[0]):
            about.fault(
                "two-files", f"This and {rival.name} are both for {candidates[0]}. Keep one."
            )
        else:
            routed[candidates[0]] = table
            _point_to_better_target(table, candidates[0], targets, about)
    return routed


def divide_by_track(table: Table, targets: Sequence[Target]) -> list[Table]:
    """Divide a table that covers several tracks by its ids, if no id is in two of them."""
    splits = {(t.split, t.track): t.dataset.positions for t in targets if t.dataset.has_ids}
    if len(splits) < 2 or not table.find("id"):
        return [table]
    known = dict.fromkeys(chain.from_iterable(splits.values()))
    keys = list(map(str, matched_keys(as_typed(table.column("id")), known)))
    covered = _covered_splits(splits, set(keys))
    owner = {key: name for name, ids in covered.items() for key in ids}
    if len(covered) < 2 or len(owner) < sum(map(len, covered.values())):
        return [table]
    is_one_track = len(keys) <= max(map(len, covered.values()))
    if is_one_track and not any(ids.keys() <= set(keys) for ids in covered.values()):
        # This is one track's file with the wrong ids, such as row numbers, so it isn't divided.
        return [table]
    rows: dict[tuple[str, str], list[int]] = {name: [] for name in covered}
    name = next(owner[key] for key in keys if key in owner)
    for index, key in enumerate(keys):
        name = owner.get(key, name)  # an unknown id is refused with the rows before it
        rows[name].append(index)
    return [
        replace(table.part(indices), name=f"{table.name}/{split}.{track}")
        for (split, track), indices in rows.items()
    ]


def _covered_splits(splits: _IdsBySplit, keys: set[str]) -> _IdsBySplit:
    """Return the splits that the ids mostly cover, and their other tracks that they cover in part.

    Beside a single split, a few ids of another track are more likely strays than a part of it.
    """
    shares = {name: len(ids.keys() & keys) / len(ids) for name, ids in splits.items()}
    covered = {name: ids for name, ids in splits.items() if shares[name] > LIKELY}
    taken = {key for ids in covered.values() for key in ids}
    least = STRAY_SHARE if len(covered) == 1 else 0
    slugs = {slug for slug, _ in covered}
    return covered | {
        name: ids
        for name, ids in splits.items()
        if name[0] in slugs and shares[name] > least and taken.isdisjoint(ids)
    }


def _candidates(table: Table, targets: Sequence[Target]) -> list[Target]:
    """Return the targets that a table could be for, judging by its name and then its rows."""
    pool = list(targets)
    for part in ("track", "split"):
        if names := mentioned(table.name, (getattr(target, part) for target in pool)):
            pool = [target for target in pool if getattr(target, part) in names]
    # The `val` in `val.model-aware.json` names a split, even if a phase is called val too.
    phases = {target.phase for target in pool} - {target.split for target in targets}
    named = [target for target in pool if target.phase in mentioned(table.name, phases)]
    if any(target.is_open for target in named):
        pool = named
    if len(pool) > 1:
        fits = {target: match_quality(table, target.dataset) for target in pool}
        best = max(*fits.values(), LIKELY)
        open_ones = [target for target in pool if target.is_open]
        pool = [target for target in pool if fits[target] == best]
        # If the split that the name suggests doesn't fit, as with `trial-7.json`, take one whose
        # ids fit exactly.
        pool = pool or [target for target in targets if match_quality(table, target.dataset) == 1]
        if not pool and len(open_ones) == 1:
            return open_ones
    return [target for target in pool if target.is_open] or pool[:1]


def _leave_out_unchosen(
    tables: Sequence[Table], targets: Sequence[Target], chosen: Sequence[Target], findings: Findings
) -> Sequence[Table]:
    """Drop, with a warning, the files of a zip that are for splits that weren't chosen."""
    if len(tables) == 1 or len(chosen) == len(targets):
        return tables
    covered = {(target.split, target.track) for target in chosen}
    kept: list[Table] = []
    dropped: list[Table] = []
    for table in tables:
        meant = {(target.split, target.track) for target in _candidates(table, targets)}
        if meant and meant.isdisjoint(covered):
            dropped.append(table)
        else:
            kept.append(table)
    if not kept:
        return tables
    for table in dropped:
        findings.about(table.name).warn("ignored", "Ignored: not for the chosen phase and track.")
    return kept


def _ask_for_choice(
    table: Table, candidates: Sequence[Target], chosen: Sequence[Target], findings: Findings
) -> None:
    if candidates:
        text = f"It could be for {' or '.join(map(str, candidates))}. Choose one."
    else:
        sizes = ", ".join(f"{t} has {len(t.dataset.items):,}" for t in chosen if t.is_open)
        text = (
            f"Neither its name nor its ids and {len(table.rows):,} rows show what it is for "
            f"({sizes}). Choose a phase and track to see its faults."
        )
    findings.fault("which-split", text, options=("phase", "track"))


def _point_to_better_target(
    table: Table, target: Target, targets: Sequence[Target], findings: Findings
) -> None:
    others = [other for other in targets if other.is_open and other is not target]
    if not (target.is_open and others) or match_quality(table, target.dataset) > LIKELY:
        return
    for other in others:
        if match_quality(table, other.dataset) == 1:
            text = f"Its name or the choice made says {target}, but its ids are those of {other}."
            findings.fault("other-split", text, options=("phase", "track"))
            return


def pair_files(
    tables: Sequence[Table], datasets: Sequence[tuple[str, Dataset]]
) -> list[tuple[Table, Dataset]]:
    """Pair tables with datasets by their names and then their rows, for scoring offline.

    Either side may come from a zip. A single dataset gets the table that suits it best. With
    several datasets, each table gets the one that suits it best.
    """

    def ranking_key(table: Table, name: str, dataset: Dataset) -> tuple[int, float]:
        agreement = sum(bool(mentioned(table.name, [s])) for s in official_name(name) if s)
        return agreement, match_quality(table, dataset)

    pairs = []
    groups = [tables] if len(datasets) == 1 else [[table] for table in tables]
    for rivals in groups:
        options = [(table, name, dataset) for table in rivals for name, dataset in datasets]
        keys = [ranking_key(*option) for option in options]
        best = max(keys)
        winners = [option for option, key in zip(options, keys, strict=True) if key == best]
        if len(winners) > 1:
            ways = " or ".join(f"{table.name} with {name}" for table, name, _ in winners[:4])
            text = f"Can't tell which files go together: {ways}. Unpack and name single files."
            raise refusal("which-split", text)
        [(table, _, dataset)] = winners
        pairs.append((table, dataset))
    return pairs
