"""Find the datapoints that are worth reading. Each function lists the most telling first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shroom_scoring.kinds.analysis import Judged, Mask, Numbers


@dataclass(frozen=True)
class Disagreement:
    """A datapoint that two systems label differently, and how many units each gets wrong."""

    position: int
    first_errors: int
    second_errors: int

    @property
    def better(self) -> int | None:
        """0 for the first system, 1 for the second, and None if neither is."""
        if self.first_errors == self.second_errors:
            return None
        return 0 if self.first_errors < self.second_errors else 1


def confident_errors(judged: Judged) -> list[int]:
    """Return the positions of the datapoints with a wrong label, the most confident first.

    They are ordered by how far the probability is from the gold, and then from the votes.
    """
    probabilities = judged.probabilities.clip(0, 1)
    confidence = np.zeros(len(judged.sizes))
    from_gold = np.where(judged.wrong, abs(probabilities - judged.labels), 0)
    from_votes = np.where(judged.wrong, abs(probabilities - judged.shares), 0)
    np.maximum.at(confidence, judged.items, from_gold)
    distance = judged.mean_by_item(from_votes)
    return _ordered(judged.sum_by_item(judged.wrong) > 0, confidence, distance)


def differing(first: Judged, second: Judged) -> list[Disagreement]:
    """Return the datapoints that two systems label differently.

    They are ordered by the gap between the shares of errors, and then between the probabilities.
    """
    if first.is_empty:
        return []
    ours, theirs = first.sum_by_item(first.wrong), second.sum_by_item(second.wrong)
    lead = abs(ours - theirs) / np.maximum(first.sizes, 1)
    gap = first.mean_by_item(abs(first.probabilities.clip(0, 1) - second.probabilities.clip(0, 1)))
    positions = _ordered(first.sum_by_item(first.verdicts != second.verdicts) > 0, lead, gap)
    return [Disagreement(place, int(ours[place]), int(theirs[place])) for place in positions]


def hardest(systems: Sequence[Judged]) -> dict[int, float]:
    """Map each datapoint with errors, by position, to the share of labels that are wrong."""
    shares = systems[0].mean_by_item(np.mean([each.wrong for each in systems], axis=0))
    return {place: float(shares[place]) for place in _ordered(shares > 0, shares, _gap(systems))}


def contradicted(systems: Sequence[Judged]) -> dict[int, int]:
    """Map datapoints, by position, to their number of units that every system gets wrong.

    Datapoints without such units are left out. On the others, the gold may be wrong.
    """
    opposed = np.all([each.wrong for each in systems], axis=0)
    units, shares = systems[0].sum_by_item(opposed), systems[0].mean_by_item(opposed)
    return {place: int(units[place]) for place in _ordered(units > 0, shares, _gap(systems))}


def _gap(systems: Sequence[Judged]) -> Numbers:
    """Return how far the systems' mean probability is from the gold, for each datapoint."""
    mean = np.mean([each.probabilities.clip(0, 1) for each in systems], axis=0)
    return systems[0].mean_by_item(abs(mean - systems[0].labels))


def _ordered(kept: Mask, first: Numbers, then: Numbers) -> list[int]:
    """Return the positions in `kept`, in descending order of `first` and then of `then`."""
    order = np.lexsort((-then, -first))
    return [int(place) for place in order[kept[order]]]
