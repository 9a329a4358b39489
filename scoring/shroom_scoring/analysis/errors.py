"""Find the datapoints that are worth reading. Each function lists the most telling first."""

from collections.abc import Iterable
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


def hardest(systems: Iterable[Judged]) -> dict[int, float]:
    """Map each datapoint with errors, by position, to the share of labels that are wrong."""
    last, wrong, gap = _means(systems)
    shares = last.mean_by_item(wrong)
    return {place: float(shares[place]) for place in _ordered(shares > 0, shares, gap)}


def contradicted(systems: Iterable[Judged]) -> dict[int, int]:
    """Map datapoints, by position, to their number of units that every system gets wrong.

    Datapoints without such units are left out. On the others, the gold may be wrong.
    """
    last, wrong, gap = _means(systems)
    units, shares = last.sum_by_item(wrong == 1), last.mean_by_item(wrong == 1)
    return {place: int(units[place]) for place in _ordered(units > 0, shares, gap)}


def _means(systems: Iterable[Judged]) -> tuple[Judged, Numbers, Numbers]:
    """Average systems, taking one at a time, as each may fill much of the memory.

    Returns the last of them, the share that get each unit wrong, and how far their mean
    probability is from the gold on each datapoint.
    """
    count, wrong, probabilities = 0, np.zeros(1), np.zeros(1)
    for last in systems:
        count, wrong = count + 1, wrong + last.wrong
        probabilities = probabilities + last.probabilities.clip(0, 1)
    return last, wrong / count, last.mean_by_item(abs(probabilities / count - last.labels))


def _ordered(kept: Mask, first: Numbers, then: Numbers) -> list[int]:
    """Return the positions in `kept`, in descending order of `first` and then of `then`."""
    order = np.lexsort((-then, -first))
    return [int(place) for place in order[kept[order]]]
