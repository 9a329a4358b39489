"""A system's scores on parts of a split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shroom_scoring.kinds.analysis import Analysis
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Findings
from shroom_scoring.uncertainty.resamples import Groups, Interval, Metrics, Resampled, resample

MIN_SLICE_SIZE = 10
"""The fewest datapoints that a slice needs to be scored."""
MOST_PER_GROUP = 20
ALL, LENGTH, OTHERS = "All", "Length", "All others"


@dataclass(frozen=True)
class Slice:
    group: str
    name: str
    size: int
    metrics: Metrics
    """Each metric's value, or None where the slice is too small or too uniform for it."""
    intervals: dict[str, Interval | None]

    @property
    def is_too_small(self) -> bool:
        return self.size < MIN_SLICE_SIZE


def score_slices(
    analysis: Analysis,
    inputs: Sequence[Fields],
    gold: Sequence[Fields],
    predictions: Sequence[Any],
    seed: str | None,
    groups: Groups | None = None,
) -> list[Slice]:
    """Score the whole split, and then each slice. A field left out of `inputs` makes no slice.

    With no seed nothing is resampled, which is quicker, and the slices have no intervals.
    `groups` has each datapoint's group, whose members in a slice are resampled together.
    """

    score = partial(_score, analysis, seed, groups)

    def as_slice(group: str, name: str, size: int, of: Resampled | None, prefix: str = "") -> Slice:
        names = [metric.name for metric in analysis.metrics]
        if of is None or size < MIN_SLICE_SIZE:
            return Slice(group, name, size, dict.fromkeys(names), dict.fromkeys(names))
        metrics = {each: of.metrics[prefix + each] for each in names}
        intervals = {each: of.intervals[prefix + each] if seed else None for each in names}
        return Slice(group, name, size, metrics, intervals)

    def scored(places: list[int]) -> Resampled | None:
        if len(places) == len(gold):
            return whole
        return score(places, [gold[i] for i in places], [predictions[i] for i in places])

    whole = score(range(len(gold)), gold, predictions)
    slices = [as_slice(ALL, ALL, len(gold), whole)]
    for aspect in analysis.aspects(gold):
        slices.append(as_slice(aspect.group, aspect.name, aspect.size, whole, aspect.prefix))
    for name, (places, marked, predicted) in analysis.by_class(gold, predictions).items():
        slices.append(as_slice("Class", name, len(places), score(places, marked, predicted)))
    for group, members in slice_members(analysis, inputs, gold).items():
        for name, places in members.items():
            slices.append(as_slice(group, name, len(places), scored(places)))
    return slices


def _score(
    analysis: Analysis,
    seed: str | None,
    groups: Groups | None,
    places: Iterable[int],
    gold: Sequence[Fields],
    predictions: Sequence[Any],
) -> Resampled | None:
    """Score the datapoints at these places of the split, unless they are too few."""
    if len(gold) < MIN_SLICE_SIZE:
        return None
    if seed:
        own_groups = groups and [groups[place] for place in places]
        return resample(analysis.metrics, gold, predictions, seed, groups=own_groups)
    return Resampled(analysis.metrics.evaluate(gold, predictions, Findings()), {}, {}, len(gold))


def slice_members(
    analysis: Analysis, inputs: Sequence[Fields], gold: Sequence[Fields]
) -> dict[str, dict[str, list[int]]]:
    """Return the datapoints' positions by group and slice, leaving out empty groups."""
    groups: dict[str, dict[str, list[int]]] = {}
    for place, item in enumerate(zip(inputs, gold, strict=True)):
        for group, name in analysis.slices(*item).items():
            members = groups.setdefault(group, {})
            if name:
                members.setdefault(name, []).append(place)
    named = {group: _the_largest(members) for group, members in groups.items() if members}
    return named | {
        LENGTH: _by_length([len(each[analysis.schema.output_field]) for each in inputs])
    }


def _the_largest(members: dict[str, list[int]]) -> dict[str, list[int]]:
    """Keep a group's largest slices, and merge the rest into one."""
    names = sorted(members, key=lambda name: -len(members[name]))
    kept = {name: members[name] for name in sorted(names[:MOST_PER_GROUP])}
    rest = sorted(place for name in names[MOST_PER_GROUP:] for place in members[name])
    if rest:
        kept[OTHERS] = rest
    return kept


def _by_length(lengths: list[int]) -> dict[str, list[int]]:
    """Divide the positions into quarters by the length of the output.

    Length is counted in characters, as some languages put no spaces between words.
    """
    sizes = np.array(lengths)
    quarters = np.searchsorted(np.quantile(sizes, [0.25, 0.5, 0.75], method="lower"), sizes)
    members = {}
    for quarter in np.unique(quarters):
        places = np.flatnonzero(quarters == quarter)
        low, high = sizes[places].min(), sizes[places].max()
        span = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        members[f"{span} characters"] = places.tolist()
    return members
