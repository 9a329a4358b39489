"""Whether the intervals and the paired tests keep their promises, in a seeded simulation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.report import Report
from benchmarks.simulated import TASKS, WORLDS, grouped_binary
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from shroom_scoring.uncertainty.paired import is_significant, p_value
from shroom_scoring.uncertainty.resamples import resample

TRIALS, POPULATION = 5_000, 200_000
ITEMS = {"binary": 1_500, "words": 250, "spans": 150}
GROUPS, GROUP_SIZE, GROUP_TRIALS = (30, 150), 10, 2_000

Rates = dict[str, tuple[float, float]]
"""For each metric, how often its interval covers the truth, and its rate of false alarms."""


def simulate(name: str, items: int, trials: int, population: int) -> Rates:
    """Draw splits of independent datapoints from a population of one kind."""
    make_gold, make_system = WORLDS[name]
    chance = np.random.default_rng(2024)
    gold = make_gold(chance, population)
    world = gold, make_system(chance, gold), make_system(chance, gold)
    splits = (chance.integers(population, size=items).tolist() for _ in range(trials))
    return _rates(name, world, splits, None)


def simulate_groups(groups: int, trials: int, population: int, *, whole: bool = True) -> Rates:
    """Draw splits of groups of ten. They are resampled `whole`, or else datapoint by datapoint."""
    chance = np.random.default_rng(2024)
    world = grouped_binary(chance, population // GROUP_SIZE, GROUP_SIZE)
    members = np.arange(population).reshape(-1, GROUP_SIZE)
    splits = (chance.choice(members, groups).ravel().tolist() for _ in range(trials))
    names = [f"group {place // GROUP_SIZE}" for place in range(groups * GROUP_SIZE)]
    return _rates("binary", world, splits, names if whole else None)


def _rates(
    name: str, world: Sequence[list[Any]], splits: Iterable[list[int]], groups: list[str] | None
) -> Rates:
    """Score two equally good systems on each split, which is a list of places in the population.

    The truth is the score on the population. A false alarm is a test that tells the systems apart.
    """
    metrics = kind_of(builtin_task(TASKS[name])).metrics
    truth = metrics.evaluate(world[0], world[1], Findings())
    covered, rejected = defaultdict(list), defaultdict(list)
    for trial, places in enumerate(splits):
        gold, *systems = ([side[place] for place in places] for side in world)
        a, b = (resample(metrics, gold, each, str(trial), groups=groups) for each in systems)
        for metric in metrics:
            interval, true = a.intervals[metric.name], truth[metric.name]
            assert interval is not None
            assert true is not None
            covered[metric.name].append(interval[0] <= true <= interval[1])
            rejected[metric.name].append(is_significant(p_value(a, b, metric.name)))
    return {metric: (fmean(covered[metric]), fmean(rejected[metric])) for metric in covered}


def main() -> None:
    report = Report("Coverage and false alarms on simulated splits")
    rates = {f"{n:,} items": simulate(name, n, TRIALS, POPULATION) for name, n in ITEMS.items()}
    rates |= {f"{n} groups of ten": simulate_groups(n, GROUP_TRIALS, POPULATION) for n in GROUPS}
    for size, by_metric in rates.items():
        for metric, (covered, rejected) in by_metric.items():
            report.at_least(f"{metric}, {size}: covers the truth", covered, 0.93)
            report.at_most(f"{metric}, {size}: rejects equal systems", rejected, 0.065)
    report.end()


if __name__ == "__main__":
    main()
