"""Which split and track a dataset is for, and joining inputs and gold from separate files."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.files.ids import matched_keys
from shroom_scoring.files.names import OTHER_NAMES_OF_VAL, mentioned, usual_split
from shroom_scoring.files.sources import Source, read_source
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.outputs.criteria import has_own_values
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.kinds.task import Task
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing, quote, refusal, shorten
from shroom_scoring.tasks import is_built_in

ONLY_TRACK = "main"
"""The track of a task that has no way to name any."""
_MATCH_SECONDS = 1


@dataclass(frozen=True)
class Place:
    """A dataset with the split and track that it is for, where those are known."""

    split: str | None
    track: str | None
    dataset: Dataset


def locate(name: str, dataset: Dataset) -> list[Place]:
    """Return the split and track that a dataset file is for, or several if it holds several."""
    split, track = _in_name(name, dataset.kind.task)
    parts = divide(dataset, "split", "track")
    return [Place(own[0] or split, own[1] or track, part) for own, part in parts.items()]


def divide(dataset: Dataset, *roles: str) -> dict[tuple[str, ...], Dataset]:
    """Divide a dataset by its values for some roles, in lower case. An absent value is ""."""
    fields = [dataset.kind.schema.field_of(role) for role in roles]
    columns = [[item.inputs.get(field, "").lower() for item in dataset.items] for field in fields]
    groups: dict[tuple[str, ...], list[Datapoint]] = defaultdict(list)
    for values, item in zip(zip(*columns, strict=True), dataset.items, strict=True):
        groups[values].append(item)
    if len(groups) == 1:
        return dict.fromkeys(groups, dataset)
    return {values: replace(dataset, items=items) for values, items in groups.items()}


def has_one_track(task: Task) -> bool:
    """Whether nothing in a task can name a track."""
    return not (task.tracks or task.file_names or "track" in task.fields)


def _in_name(name: str, task: Task) -> tuple[str | None, str | None]:
    if not task.file_names:
        tracks = mentioned(name, task.tracks)
        return usual_split(name), tracks.pop() if len(tracks) == 1 else None
    match: Callable[..., Any] = re.match
    if not is_built_in(task):
        import regex  # slow to import, but it can give up on an organizer's pattern

        match = partial(regex.match, timeout=_MATCH_SECONDS)
    for each in task.file_names:
        try:
            found = match(each.pattern, name.rpartition("/")[2], re.IGNORECASE)
        except TimeoutError:
            text = f"The task's pattern {each.pattern} takes too long on this name."
            raise refusal("bad-task", text, file=name) from None
        if found:
            groups = {key: text.lower() for key, text in found.groupdict("").items()}
            return each.split or groups.get("split"), each.track or groups.get("track")
    split = usual_split(name)
    return split if split in OTHER_NAMES_OF_VAL else None, None


def merge(old: Dataset, new: Dataset, findings: Findings) -> Dataset:
    """Join a new file to a loaded split by key.

    A file with gold leaves the loaded texts as they are, and a file without gold keeps the loaded
    gold.
    """
    new = _with_same_ids(old, new)
    old, new = _without_skipped(old, new), _without_skipped(new, old)
    old, new = _with_omitted(old, new), _with_omitted(new, old)
    if not _same_items(old, new, findings):
        return old
    _check_for_wrong_file(old, new, findings)
    keeps_inputs = new.has_gold and old.has_texts
    outcome = "the loaded text is kept" if keeps_inputs else "the file's text replaces it"
    items = []
    for stored in old.items:
        given = new.items[new.positions[stored.key]]
        winner, loser = (stored, given) if keeps_inputs else (given, stored)
        for field in _differing(winner.inputs, loser.inputs):
            text = f'Rows whose "{old.kind.columns[field]}" differs from the one loaded; {outcome}'
            findings.warn("texts-differ", text, _name(old, stored))
        inputs = loser.inputs | {
            k: v for k, v in winner.inputs.items() if v != "" or k not in loser.inputs
        }
        extra = (stored.extra or {}) | (given.extra or {})
        gold = given.gold or stored.gold
        if gold and (old.has_texts or new.has_texts):
            gold = old.kind.checked_gold(gold, inputs, _name(old, stored), findings)
        if given.gold and gold and stored.gold and not same_gold(old.kind, gold, stored.gold):
            findings.warn("gold-differs", "Rows whose gold changes", _name(old, stored))
        items.append(Datapoint(stored.key, inputs, gold, extra or None))
    return Dataset(old.kind, items, tuple(sorted({*old.skipped, *new.skipped})))


def _without_skipped(dataset: Dataset, other: Dataset) -> Dataset:
    """Leave out the rows that the other file skips, as this one may lack the deciding column."""
    skipped = set(other.skipped) - other.positions.keys() if other.has_ids else set()
    kept = [item for item in dataset.items if item.key not in skipped]
    return replace(dataset, items=kept) if skipped and kept else dataset


def _with_omitted(labels: Dataset, inputs: Dataset) -> Dataset:
    """Complete a file of labels alone, if its task lets it omit the datapoints with no span."""
    omitted = labels.kind.schema.omitted_labels
    if omitted is None or labels.has_texts or not labels.has_gold or not inputs.has_texts:
        return labels
    rest = [item for item in inputs.items if item.key not in labels.positions]
    added = [Datapoint(item.key, {"id": item.inputs.get("id")}, omitted) for item in rest]
    return replace(labels, items=labels.items + added)


def _with_same_ids(old: Dataset, new: Dataset) -> Dataset:
    """Give `new` the ids of `old` where they are only written in another way, as 7 and "007"."""
    if not (old.has_ids and new.has_ids):
        return new
    keys = list(map(str, matched_keys([item.key for item in new.items], old.positions)))
    if len(set(keys)) < len(keys):
        return new
    items = []
    for key, item in zip(keys, new.items, strict=True):
        known = old.items[old.positions[key]] if key in old.positions else item
        items.append(replace(item, key=known.key, inputs=item.inputs | {"id": known.inputs["id"]}))
    return replace(new, items=items)


def with_corrected_rows(old: Dataset, new: Dataset, findings: Findings) -> Dataset:
    """Give some of a loaded split's datapoints a file's texts and gold, and keep all the others."""
    kind, items = old.kind, list(old.items)
    if new.has_gold and not old.has_gold:
        findings.fault("no-gold", "The loaded split has no gold, and can't get it for some rows.")
        return old
    for given in new.items:
        if given.key not in old.positions:
            text = "Datapoints that the loaded split doesn't have"
            findings.fault("unknown-id", text, _name(new, given))
            continue
        stored, name = old.items[old.positions[given.key]], _name(old, given)
        for field in _differing(given.inputs, stored.inputs):
            findings.warn("texts-differ", f'Rows whose "{kind.columns[field]}" changes', name)
        inputs = stored.inputs | {k: v for k, v in given.inputs.items() if v != ""}
        gold = stored.gold
        if gold and given.gold:
            new_gold = kind.checked_gold(given.gold, inputs, name, findings)
            if kind.schema.has_votes(gold) and not kind.schema.has_votes(new_gold):
                findings.warn("loses-votes", "Rows that lose their votes", name)
            if not same_gold(kind, new_gold, gold):
                findings.warn("gold-differs", "Rows whose gold changes", name)
            gold = new_gold
        elif gold and old.has_texts and kind.size(inputs) != kind.size(stored.inputs):
            text = "Rows whose output changes in length, and that need their gold with it"
            findings.fault("other-length", text, name)
        extra = (stored.extra or {}) | (given.extra or {})
        items[old.positions[given.key]] = Datapoint(given.key, inputs, gold, extra or None)
    return replace(old, items=items)


def _check_for_wrong_file(old: Dataset, new: Dataset, findings: Findings) -> None:
    """Record faults if the file has the split's ids but seems to be the wrong one.

    Predictions have the same fields as gold, and a file with shifted ids still has all the ids.
    """
    kind = old.kind
    pairs = [(stored, new.items[new.positions[stored.key]]) for stored in old.items]
    has_votes = kind.schema.has_votes
    if any(a.gold and b.gold and has_votes(a.gold) and not has_votes(b.gold) for a, b in pairs):
        text = "Its labels lack the votes that the loaded gold has. Is it a predictions file?"
        findings.fault(
            "loses-votes", f"{text} If not, it can replace the split.", options=("replace",)
        )
    if (old.has_gold or new.has_gold) and old.has_texts and new.has_texts:
        for stored, given in pairs:
            if kind.size(stored.inputs) != kind.size(given.inputs):
                text = "Rows whose output differs in length from the one loaded, as its gold can't"
                findings.fault("other-length", text, _name(old, stored), options=("replace",))
    others = sum(kind.schema.output_field in _differing(a.inputs, b.inputs) for a, b in pairs)
    if 2 * others > len(pairs):
        text = f"{others:,} of its {len(pairs):,} outputs differ from those with the same ids."
        findings.fault(
            "other-items", f"{text} It can only replace the split.", options=("replace",)
        )


def same_gold(kind: Kind, first: Fields, second: Fields) -> bool:
    """Whether two versions of a datapoint's gold give the same scores, however they are written."""
    return first is second or kind.canonical_gold(first) == kind.canonical_gold(second)


def newly_given_values(old: Dataset, new: Dataset) -> dict[str, Fields]:
    """Return, by key, the gold that `new` writes in other values than `old`, which it equals."""
    kind = new.kind
    if not isinstance(kind, Outputs):
        return {}
    return {
        key: gold
        for key, gold in new.gold.items()
        if has_own_values(gold) and kind.export({}, gold) != kind.export({}, old.gold[key])
    }


def with_keys_of(old: Dataset, new: Dataset) -> Dataset:
    """Give `new` the keys of `old`, where they are the same datapoints.

    Without ids, a key is a digest of the texts, so a corrected text would be a new datapoint. Such
    keys are kept if fewer than half the texts changed.
    """
    if old.has_ids or new.has_ids or len(old.items) != len(new.items):
        return _with_same_ids(old, new)
    moved = [(a, b) for a, b in zip(old.items, new.items, strict=True) if a.key != b.key]
    if 2 * len(moved) >= len(old.items) or any(b.key in old.positions for _, b in moved):
        return new
    items = [replace(b, key=a.key) for a, b in zip(old.items, new.items, strict=True)]
    return replace(new, items=items)


def _differing(first: Fields, second: Fields) -> list[str]:
    """Return the fields whose values differ. An empty or absent field never differs."""
    return [k for k, v in first.items() if v != "" and second.get(k, "") not in ("", v)]


def _same_items(old: Dataset, new: Dataset, findings: Findings) -> bool:
    if old.positions.keys() == new.positions.keys():
        return True
    cause = "Only one of the file and the loaded split has ids, so they can't be joined."
    if old.has_ids == new.has_ids:
        for source, other, code, text in (
            (old, new, "missing-id", "Datapoints of the loaded split that the file lacks"),
            (new, old, "unknown-id", "Datapoints that the loaded split doesn't have"),
        ):
            for item in source.items:
                if item.key not in other.positions:
                    findings.fault(code, text, _name(source, item))
        cause = "The file doesn't cover the same datapoints as the loaded split."
    if new.positions.keys() < old.positions.keys():
        text = f"{cause} Correct only the rows given, or replace the split, which drops the others."
        findings.fault("other-items", text, options=("only_given_rows", "replace"))
    else:
        text = f"{cause} It can only replace the split."
        findings.fault("other-items", text, options=("replace",))
    return False


def _name(dataset: Dataset, item: Datapoint) -> str:
    if dataset.has_ids:
        return f"id {shorten(item.key)}"
    output = item.inputs.get(dataset.kind.schema.output_field)
    return f"row {dataset.positions[item.key] + 1} ({quote(output)})"


@dataclass(frozen=True)
class Split:
    name: str
    """Its file's name, followed by its track if the file has several."""
    split: str
    track: str
    """This and `split` are empty where neither a column nor the file's name gives them."""
    dataset: Dataset

    @property
    def title(self) -> str:
        """What to call it beside the other tracks."""
        return self.track or self.name


def read_splits(
    source: Source,
    task: Task | None,
    limits: Limits | None = None,
    *,
    with_gold: bool = True,
    by_track: bool = True,
) -> list[Split]:
    """Return the datasets in a source, or raise `Refused` with all its faults.

    With `by_track`, a file that has several tracks gives a dataset for each.
    """
    file, findings = read_source(source, "data"), Findings()  # warnings are for the data's maker
    limits = limits or Limits.from_environment()
    datasets = load_datasets(
        file.content, file.name, limits, findings, with_gold=with_gold, task=task
    )
    findings.refuse_if_faulty()
    if by_track:
        datasets = [track for name, dataset in datasets for track in _tracks_of(name, dataset)]
    splits = [_located(name, dataset) for name, dataset in datasets]
    splits = _join_labels_to_inputs(splits, findings)
    findings.refuse_if_faulty()
    return splits


def _tracks_of(name: str, dataset: Dataset) -> list[tuple[str, Dataset]]:
    tracks = divide(dataset, "track")
    if len(tracks) == 1:
        return [(name, dataset)]
    return [(f"{name}/{track}", part) for (track,), part in tracks.items()]


def _located(name: str, dataset: Dataset) -> Split:
    places = locate(name, dataset)
    split = _only({place.split for place in places})
    return Split(name, split, _only({place.track for place in places}), dataset)


def _only(names: set[str | None]) -> str:
    """Return the one name in a set, or "" if it has none or several."""
    return (names.pop() or "") if len(names) == 1 else ""


def _join_labels_to_inputs(splits: list[Split], findings: Findings) -> list[Split]:
    """Merge each file that has no texts into the file that has the texts of the same split.

    Where the files' names don't tell which that is, their ids do.
    """
    inputs = [each for each in splits if each.dataset.has_texts]
    joined = list(inputs)
    for labels in (each for each in splits if not each.dataset.has_texts):
        place, keys = (labels.split, labels.track), labels.dataset.positions.keys()
        found = [at for at, e in enumerate(inputs) if e.split and (e.split, e.track) == place] or [
            at
            for at, each in enumerate(inputs)
            if not each.dataset.has_gold
            and not (each.split and labels.split and each.split != labels.split)
            and 2 * len(keys & each.dataset.positions.keys()) > len(keys)
        ]
        if len(found) == 1:
            [at] = found
            whole = merge(joined[at].dataset, labels.dataset, findings.about(labels.name))
            joined[at] = replace(joined[at], dataset=whole)
        else:
            joined.append(labels)
    return joined


def with_each_split(splits: Sequence[Split]) -> list[Split]:
    """Divide any file that has several splits in a column."""
    divided = []
    for whole in splits:
        parts = divide(whole.dataset, "split")
        if len(parts) == 1:
            divided.append(whole)
        else:
            divided += [Split(f"{whole.name}/{s}", s, whole.track, p) for (s,), p in parts.items()]
    return divided


def pick_splits(splits: Sequence[Split], split: str = "", track: str = "") -> list[Split]:
    """Return the tracks of one split. A name may be left empty where there is no choice."""
    offered = with_each_split(splits) if split else splits
    found = [each for each in offered if split in ("", each.split) and track in ("", each.track)]
    if len({each.split for each in found}) != 1:
        names = listing(f"{each.split or each.name} / {each.track}" for each in offered)
        raise refusal("which-split", f"Name one of the splits that it holds: {names}.")
    return found
