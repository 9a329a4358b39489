"""Whether the intervals and the paired tests keep their promises, in a seeded simulation."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from benchmarks.report import Report
from benchmarks.simulated import TASKS, WORLDS
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from shroom_scoring.uncertainty.paired import is_significant, p_value
from shroom_scoring.uncertainty.resamples import resample

TRIALS, POPULATION = 5_000, 200_000
ITEMS = {"binary": 1_500, "words": 250, "spans": 150}


def simulate(name: str, items: int, trials: int, population: int) -> dict[str, tuple[float, float]]:
    """Return for each metric how often its interval covers the truth, and its false alarm rate.

    The truth is the score on a population. Each trial draws a split from it, for two systems that
    come from one process and err independently. A false alarm is a test that tells them apart.
    """
    kind = kind_of(builtin_task(TASKS[name]))
    make_gold, make_system = WORLDS[name]
    chance = np.random.default_rng(2024)
    gold = make_gold(chance, population)
    first, second = make_system(chance, gold), make_system(chance, gold)
    truth = kind.metrics.evaluate(gold, first, Findings())
    covered, rejected = defaultdict(list), defaultdict(list)
    for trial in range(trials):
        places = chance.integers(population, size=items).tolist()
        a, b = (
            resample(
                kind.metrics, [gold[i] for i in places], [system[i] for i in places], str(trial)
            )
            for system in (first, second)
        )
        for metric in kind.metrics:
            interval, true = a.intervals[metric.name], truth[metric.name]
            assert interval is not None
            assert true is not None
            covered[metric.name].append(interval[0] <= true <= interval[1])
            rejected[metric.name].append(is_significant(p_value(a, b, metric.name)))
    return {metric: (fmean(covered[metric]), fmean(rejected[metric])) for metric in covered}


def main() -> None:
    report = Report(f"Coverage and false alarms, {TRIALS:,} simulated splits of each kind")
    for name, items in ITEMS.items():
        for metric, (covered, rejected) in simulate(name, items, TRIALS, POPULATION).items():
            report.at_least(f"{metric}, {items:,} items: covers the truth", covered, 0.93)
            report.at_most(f"{metric}, {items:,} items: rejects equal systems", rejected, 0.065)
    report.end()


if __name__ == "__main__":
    main()
