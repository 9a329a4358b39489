"""Building a competition's splits and tracks from annotated items and the rest of their pool."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

from shroom_scoring.annotation.sampling import identity, shuffle_key, source_of
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.ids import Id, joined_ids
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.schema import PUBLIC, TaskSchema
from shroom_scoring.kinds.schemes import MOST_CLASSES, Scheme
from shroom_scoring.problems import refusal


@dataclass(frozen=True)
class Item:
    """A labelled item, with what is needed to assign it to a split and a track."""

    name: str
    source: str
    strata: tuple[str, ...]
    """Its value for each property that should be balanced across the parts."""
    is_for_both: bool = True
    """Whether either track can take it. If not, it goes to the first."""


def dev_and_test(
    items: Sequence[Item], dev_share: float, seed: object, hidden: Set[str] = frozenset()
) -> tuple[list[Item], list[Item]]:
    """Divide the items into dev and test, keeping those with the same source together.

    The items whose names are `hidden` go to test, even if dev then falls short of its share.
    """
    by_source: dict[str, list[Item]] = {}
    for item in items:
        by_source.setdefault(item.source, []).append(item)
    bound = {item.source for item in items if item.name in hidden}
    kept = [item for item in items if item.source in bound]
    free = [group for source, group in by_source.items() if source not in bound]
    if kept:
        dev_share = min(dev_share * len(items) / max(len(items) - len(kept), 1), 1)
    dev, test = _distribute(free, [dev_share, 1 - dev_share], (seed, "splits"))
    return dev, test + kept


def two_tracks(
    items: Sequence[Item], overlap: float, seed: object
) -> tuple[list[Item], list[Item]]:
    """Divide the items between two tracks that are as equal in size as possible.

    `overlap` is the share of the second track's items that the first has too.
    """
    bound = [item for item in items if not item.is_for_both]
    free = [[item] for item in items if item.is_for_both]
    second = min(len(items) / (2 - overlap), len(free))
    sizes = [len(free) - second, (1 - overlap) * second, overlap * second]
    shares = [size / (len(free) or 1) for size in sizes]
    first_only, second_only, both = _distribute(free, shares, (seed, "tracks"))
    return bound + first_only + both, second_only + both


def _distribute(
    groups: list[list[Item]], shares: Sequence[float], seed: object
) -> list[list[Item]]:
    """Give each group in turn to the part that is furthest behind in the group's strata.

    Large groups go first, so that small ones can make up for them and fill each part exactly.
    """
    parts: list[list[Item]] = [[] for _ in shares]
    held: list[Counter[Hashable]] = [Counter() for _ in shares]
    seen: Counter[Hashable] = Counter()
    total = sum(map(len, groups))
    bounds = [round(total * share) for share in accumulate(shares, initial=0.0)]
    room = [end - start for start, end in pairwise(bounds)]

    def largest_first(group: list[Item]) -> tuple[int, bytes]:
        return -len(group), shuffle_key(seed, min(item.name for item in group))

    for group in sorted(groups, key=largest_first):
        # An item counts towards the total, its combination of strata, and each stratum alone.
        traits = Counter[Hashable](
            trait for item in group for trait in ((), item.strata, *enumerate(item.strata))
        )
        seen.update(traits)
        behind = {
            n: sum(count * (shares[n] * seen[t] - held[n][t]) for t, count in traits.items())
            for n in range(len(shares))
            if room[n] >= min(len(group), max(room))
        }
        taker = max(behind, key=behind.__getitem__)
        room[taker] -= len(group)
        held[taker].update(traits)
        parts[taker] += group
    return parts


TRAIN, DEV, TEST = "train", "val", "test"

Place = tuple[str, str]
"""A split and a track."""


@dataclass(frozen=True)
class Output:
    """A datapoint of a pool, with its gold if it was annotated."""

    name: str
    track: str
    inputs: Fields
    gold: Fields | None = None
    extra: Fields | None = None
    """Its fields without a role, of which a release keeps those that the task makes public."""


@dataclass(frozen=True)
class SplitOptions:
    dev_share: float
    overlap: float
    seed: int
    hidden: Set[str] = frozenset()
    """The names of the items whose gold must stay hidden."""


@dataclass(frozen=True)
class Splits:
    datasets: dict[Place, Dataset]
    origins: dict[Id, str]
    """For each id in dev and test, the name of its item."""

    def origin(self, row: Datapoint) -> str:
        return self.origins.get(row.inputs.get("id", 0), "")

    def renamed(self, names: Mapping[str, str]) -> "Splits":
        """Return the same splits under other names, which `names` gives for the present ones."""
        datasets = {(names[split], track): each for (split, track), each in self.datasets.items()}
        return Splits(datasets, self.origins)

    def labelled_items(self) -> list[Datapoint]:
        """Return each labelled datapoint once, even if both tracks have it."""
        rows = (row for dataset in self.datasets.values() for row in dataset.items if row.gold)
        return list({self.origin(row) or row.key: row for row in rows}.values())


def scheme_of(kind: Kind) -> Scheme:
    """Return how a kind is annotated, or refuse if the site can't annotate it."""
    if scheme := kind.scheme():
        return scheme
    text = (
        "This task can't be annotated on the site, which takes a built-in kind with at most "
        f"{MOST_CLASSES} criteria or classes, and ratings only with a range."
    )
    raise refusal("wrong-kind", text)


def has_two_tracks(kind: Kind) -> bool:
    """Whether a release divides the items between two tracks, or each keeps its pool's track."""
    return len(kind.task.tracks) == 2


def make_splits(
    kind: Kind, labelled: Sequence[Output], rest: Sequence[Output], division: SplitOptions
) -> Splits:
    """Divide the labelled outputs into dev and test, and make the rest the training split.

    Every row gets a new random id, which differs between tracks. Rows are in the order of ids.
    """
    # The division depends on the labels, so replaying it could reveal them. Mixing all labels into
    # the seed keeps someone who guesses the seed from doing that.
    secret = shuffle_key(
        division.seed,
        sorted((each.name, _labels(kind, each.inputs, each.gold or {})) for each in labelled),
    )
    names_checkpoints = any(
        each.inputs.get(kind.schema.checkpoint_field) for each in (*labelled, *rest)
    )

    def fits_both(each: Output) -> bool:
        return not names_checkpoints or bool(each.inputs.get(kind.schema.checkpoint_field))

    by_name = {each.name: each for each in labelled}
    items = [replace(_to_item(kind, each), is_for_both=fits_both(each)) for each in labelled]
    dev, test = dev_and_test(items, division.dev_share, secret, division.hidden)
    rows: list[tuple[Place, Output]] = []
    for split, part, overlap in ((DEV, dev, 0.0), (TEST, test, division.overlap)):
        if has_two_tracks(kind):
            for track, own in zip(kind.task.tracks, two_tracks(part, overlap, secret), strict=True):
                rows += [((split, track), by_name[item.name]) for item in own]
        else:
            rows += [((split, by_name[item.name].track), by_name[item.name]) for item in part]
    stays = not has_two_tracks(kind) or {each.track for each in rest} == set(kind.task.tracks)
    for each in rest:
        if stays:
            tracks = [each.track]
        elif fits_both(each):
            tracks = list(kind.task.tracks)
        else:
            tracks = [kind.task.tracks[0]]
        rows += [((TRAIN, track), each) for track in tracks]
    rows.sort(key=lambda row: (row[0][0] == TRAIN, shuffle_key(secret, row[0], row[1].name)))
    return _numbered(kind, rows)


def _labels(kind: Kind, inputs: Fields, gold: Fields) -> list[list[Any]]:
    scheme, size = scheme_of(kind), kind.size(inputs)
    return sorted(scheme.as_compared(vote, size) for vote in scheme.votes_in(gold).values())


def same_votes(kind: Kind, inputs: Fields, first: Fields, second: Fields) -> bool:
    """Whether two versions of a datapoint's gold record the same votes, whoever cast them."""
    return _labels(kind, inputs, first) == _labels(kind, inputs, second)


def same_label(kind: Kind, inputs: Fields, first: Fields, second: Fields) -> bool:
    """Whether two versions of a datapoint's gold come to the same verdict on every unit."""
    return scheme_of(kind).same_label(first, second, kind.size(inputs))


def _to_item(kind: Kind, each: Output) -> Item:
    example = kind.baselines.example(each.name, each.inputs)
    marks = scheme_of(kind).gold_marks(each.gold or {}, kind.size(each.inputs))
    strata = (each.track, example.task, example.checkpoint, scheme_of(kind).stratum(marks))
    # Outputs about one image or one source stay in one split. One with neither stands alone.
    return Item(each.name, each.inputs.get("image") or source_of(example) or each.name, strata)


def _numbered(kind: Kind, rows: Iterable[tuple[Place, Output]]) -> Splits:
    items: dict[Place, list[Datapoint]] = {}
    origins = {}
    for number, (place, each) in enumerate(rows, start=1):
        is_aware = kind.schema.is_model_aware(place[1])
        placed = each.inputs | {"split": place[0], "track": place[1]}
        placed["id"] = identifier = _new_id(kind.schema, number, placed)
        inputs = kind.schema.public_inputs(placed, model_aware=is_aware, extra=each.extra)
        extra = inputs.pop(PUBLIC, None)
        items.setdefault(place, []).append(Datapoint(str(identifier), inputs, each.gold, extra))
        if each.gold:
            origins[identifier] = each.name
    places = sorted(items, key=lambda place: ((TRAIN, DEV, TEST).index(place[0]), place[1]))
    return Splits({place: Dataset(kind, items[place]) for place in places}, origins)


def _new_id(schema: TaskSchema, number: int, inputs: Fields) -> Id:
    """Return the number, or put it in each of an id's columns that has no other role."""
    if len(schema.id_columns) == 1:
        return number
    cells = schema.export_inputs(inputs)
    kept = {schema.group_column, *(schema.columns[field] for field in schema.input_fields)}
    parts = [[cells.get(column) if column in kept else number] for column in schema.id_columns]
    return joined_ids(parts)[0] or number


def relabelled(splits: Splits, labelled: Iterable[Output]) -> Splits:
    """Return the splits with new gold under the same ids, less the items not in `labelled`.

    A row keeps its old gold if its item's output has been replaced since the release.
    """
    by_name = {each.name: each for each in labelled}
    origins = {number: name for number, name in splits.origins.items() if name in by_name}
    datasets = {}
    for (split, track), old in splits.datasets.items():
        field, rows = old.kind.schema.output_field, []
        for row in old.items:
            name = splits.origin(row) if row.gold else ""
            if name in by_name and by_name[name].inputs[field] == row.inputs.get(field):
                rows.append(replace(row, gold=by_name[name].gold))
            elif name in by_name or not name:
                rows.append(row)
        if not rows:
            text = f"No item of {split}.{track} is left. Restore some, or divide the items anew."
            raise refusal("too-few", text)
        datasets[split, track] = Dataset(old.kind, rows)
    return Splits(datasets, origins)


def whole_identity(kind: Kind, inputs: Fields) -> bytes:
    """Return a key that is equal for datapoints with the same source and the same whole output."""
    example = kind.baselines.example("", inputs)
    return identity(replace(example, words=[(0, len(example.output))]))


def without_duplicates_of(
    kind: Kind, rest: Iterable[Output], selected: Iterable[Fields]
) -> list[Output]:
    """Leave out the outputs that duplicate a selected item.

    A duplicate in the training split would reveal a test input and its checkpoint too early.
    """
    taken = {whole_identity(kind, inputs) for inputs in selected}
    return [each for each in rest if whole_identity(kind, each.inputs) not in taken]


def all_targets(kind: Kind, pool: Iterable[Fields]) -> list[Fields]:
    """Return each distinct target, sorted, so that a row's place says nothing about its split."""
    examples = (kind.baselines.example("", inputs) for inputs in pool)
    found = {(each.task, each.target) for each in examples if each.target.strip()}
    return [{"task": task, "tgt": target} for task, target in sorted(found)]
