"""Which differences between systems are real."""

from collections.abc import Sequence

from shroom_platform.access.scores import System
from shroom_platform.common.charts import Verdicts
from shroom_platform.common.estimates import Estimate
from shroom_platform.common.exhibits import Content, Exhibit, PValue
from shroom_platform.common.precision import EXACT, Precision
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.paired import Difference, Pair, difference, is_significant


def as_estimate(found: Difference) -> Estimate:
    return Estimate(found.value, found.interval, is_difference=True)


def _favours_first(found: Difference, metric: Metric) -> bool:
    return metric.goodness(found.value) > 0


def _verdict(first: System, second: System, found: Difference, metric: Metric) -> str:
    if found.p_value is None or found.value is None:
        return "Can't be tested"
    if not is_significant(found.p_value):
        return "Can't be told apart"
    better = first if _favours_first(found, metric) else second
    return f"{better.name} is better"


def two_systems(
    first: System, second: System, metrics: Sequence[Metric], precision: Precision
) -> Exhibit:
    """Tabulate the paired difference between two systems on each metric."""
    rows: list[list[Content]] = []
    tests: dict[str, list[str]] = {}
    for metric in metrics:
        found = difference(first.resampled, second.resampled, metric.name)
        tests.setdefault(found.test, []).append(metric.title)
        verdict = _verdict(first, second, found, metric)
        scores = [precision.number(metric.value_in(s.resampled.metrics)) for s in (first, second)]
        shown = precision.difference(found)
        rows.append([metric.title, *scores, as_estimate(shown), PValue(shown.p_value), verdict])
    methods = "; ".join(f"{test} for {', '.join(titles)}" for test, titles in tests.items())
    return Exhibit(
        "difference",
        "The paired difference",
        f"With its 95% interval, from the same resamples for both. Two-sided p-values: {methods}.",
        ["Metric", "A", "B", "A less B", "p", "At 5%"],
        rows,
    )


def pair_list(
    systems: Sequence[System], pairs: Sequence[Pair], metric: Metric, precision: Precision = EXACT
) -> Exhibit:
    """Tabulate the difference within every pair of systems, with a chart of the verdicts."""
    better = [
        (pair.first, pair.second)
        if _favours_first(pair.difference, metric)
        else (pair.second, pair.first)
        for pair in pairs
        if is_significant(pair.corrected)
    ]
    tested = [pair for pair in pairs if pair.corrected is not None]
    tied = [(pair.first, pair.second) for pair in tested if not is_significant(pair.corrected)]
    untested = (
        " A system whose score is undefined isn't tested." if len(tested) < len(pairs) else ""
    )
    return Exhibit(
        f"pairs-{metric.name}",
        f"All pairs, by {metric.title}",
        f"{len(better):,} of {len(tested):,} pairs differ at 5%, after Holm's correction for all "
        f"of them. The p-values are two-sided, from {pairs[0].difference.test}.{untested}",
        ["A", "B", "A less B", "p", "Holm's p"],
        [
            [
                systems[pair.first].name,
                systems[pair.second].name,
                as_estimate(pair.difference),
                PValue(pair.difference.p_value),
                PValue(pair.corrected),
            ]
            for pair in map(precision.pair, pairs)
        ],
        Verdicts([system.name for system in systems], better, tied),
    )
