"""1,000 resamples of accuracy and Spearman on 1,500 items, beside `scipy.stats.bootstrap`."""

from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.report import Report, timed
from benchmarks.simulated import binary_gold, binary_system
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.tasks import builtin_task
from shroom_scoring.uncertainty.ranks import rank_uncertainties
from shroom_scoring.uncertainty.resamples import RESAMPLES, draw_counts, resample

ITEMS, ROUNDS, TEAMS = 1_500, 15, 1_000
KIND = kind_of(builtin_task("shroom-2024"))


def one_at_a_time(hits: Any, shares: Any, probabilities: Any) -> Any:
    return hits.mean(), stats.spearmanr(shares, probabilities).statistic


def vectorized(hits: Any, shares: Any, probabilities: Any, axis: int) -> Any:
    ranks = [stats.rankdata(side, axis=axis) for side in (shares, probabilities)]
    return np.stack([hits.mean(axis), stats.pearsonr(*ranks, axis=axis).statistic])


def main() -> None:
    report = Report(f"{RESAMPLES:,} resamples of {ITEMS:,} items, medians of {ROUNDS} rounds")
    chance = np.random.default_rng(0)
    gold = binary_gold(chance, ITEMS)
    predictions = binary_system(chance, gold)
    judged = KIND.analysis().judge(gold, predictions)
    data = (~judged.wrong, judged.shares, judged.probabilities)

    def ours() -> Any:
        return list(resample(KIND.metrics, gold, predictions, "seed").intervals.values())

    def ours_cold() -> Any:
        draw_counts.cache_clear()
        return ours()

    def scipy(statistic: Callable[..., Any]) -> Callable[[], Any]:
        options = {"paired": True, "n_resamples": RESAMPLES, "method": "percentile", "rng": chance}
        return lambda: np.transpose(stats.bootstrap(data, statistic, **options).confidence_interval)

    ways = {
        "scipy.stats.bootstrap with spearmanr": scipy(one_at_a_time),
        "scipy.stats.bootstrap, vectorized by hand": scipy(vectorized),
        "ours, a split's first score, which draws the resamples": ours_cold,
        "ours, each further score": ours,
    }
    # A round holds each way's intervals and seconds.
    rounds = [[timed(way) for way in ways.values()] for _ in range(ROUNDS)]
    seconds = [median(each[place][1] for each in rounds) for place in range(len(ways))]
    for name, value in zip(ways, seconds, strict=True):
        report.figure(name, value * 1000, "ms")
    plain, by_hand, first, further = seconds
    report.at_least("times as fast as with spearmanr, first score", plain / first, 15)
    report.at_least("times as fast as with spearmanr, further scores", plain / further, 15)
    report.figure("times as fast as vectorized, first score", by_hand / first)
    report.at_least("times as fast as vectorized, further scores", by_hand / further, 15)
    theirs = np.mean([each[0][0] for each in rounds], axis=0)
    report.at_most("largest gap between the intervals' ends", np.abs(theirs - ours()).max(), 0.004)

    teams = [
        resample(KIND.metrics, gold, binary_system(chance, gold), "seed") for _ in range(TEAMS)
    ]
    ranks, order = range(1, TEAMS + 1), KIND.metrics.ranking
    ranking = median(
        timed(lambda: rank_uncertainties(teams, ranks, order))[1] for _ in range(ROUNDS)
    )
    report.figure(f"ranges of ranks for {TEAMS:,} teams", ranking * 1000, "ms")
    report.end()


if __name__ == "__main__":
    main()
