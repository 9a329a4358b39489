"""Which differences are real: between two systems, and between two tracks' shared datapoints."""

from collections.abc import Sequence
from dataclasses import replace

from shroom_platform.access.gold import gold_for
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import System
from shroom_platform.boards.view import BoardView
from shroom_platform.common.charts import Verdicts
from shroom_platform.common.exhibits import Content, Exhibit, PValue
from shroom_platform.common.precision import EXACT, Estimate, Precision
from shroom_platform.datasets import store
from shroom_platform.reports.study_jobs import tracked
from shroom_platform.reports.systems import best_systems, stored_predictions
from shroom_scoring.analysis.datasets import shared_keys
from shroom_scoring.analysis.slices import MIN_SLICE_SIZE
from shroom_scoring.metrics import Metric
from shroom_scoring.uncertainty.paired import Difference, Pair, difference, is_significant
from shroom_scoring.uncertainty.resamples import Resampled, resample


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


def covering(exhibit: Exhibit, view: BoardView) -> Exhibit:
    """Add to the caption of an exhibit of a board's scores which datapoints those cover."""
    covered = view.coverage or view.part.label
    return replace(exhibit, caption=f"{exhibit.caption} The scores cover {covered}.")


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


def compare_tracks(
    viewer: Viewer, first: BoardView, others: Sequence[BoardView]
) -> tuple[list[Exhibit], list[str]]:
    """Return a table for each other board that can be compared, and notes on why the rest can't."""
    kind, track = first.board.split.kind, first.board.track
    # A task's own metrics may run only in a scoring job, so there is nothing to compare by here.
    if all(metric.is_own for metric in first.ranking):
        return [], []
    exhibits, notes, disjoint = [], [], []
    for other in tracked(others, "Comparing the tracks"):
        shared = shared_keys(*(store.inputs_of_version(v.version, kind) for v in (first, other)))
        both = f"{track} and {other.board.track} share {len(shared):,} of their datapoints"
        if not shared:
            disjoint.append(str(other.board.track))
        elif len(shared) < MIN_SLICE_SIZE:
            notes.append(f"{both}, which is too few to compare them on.")
        elif (exhibit := _on_shared(viewer, first, other, shared)).rows:
            exhibits.append(exhibit)
        else:
            notes.append(f"{both}, but no system has a score on both.")
    if disjoint:
        notes.append(
            f"{track} shares no datapoints with {', '.join(disjoint)}: none has the same "
            "texts. Scores on different tracks are therefore of different data."
        )
    return exhibits, notes


def _on_shared(
    viewer: Viewer, first: BoardView, second: BoardView, shared: list[tuple[str, str]]
) -> Exhibit:
    """Compare each system's scores on two tracks, over the datapoints that both have."""

    golds = [gold_for(viewer, view.board.split, view.version) for view in (first, second)]

    def scored(system: System, side: int) -> Resampled:
        gold, predictions = golds[side], stored_predictions(system)
        keys = [pair[side] for pair in shared]
        seed = first.version.content_hash  # the same seed pairs the two sides' resamples
        sides = [gold[key] for key in keys], [predictions[key] for key in keys]
        return resample(kind.metrics, *sides, seed, groups=groups)

    kind = first.board.split.kind
    metrics = [metric for metric in first.ranking if not metric.is_own]
    group_of = store.groups_of(first.version, kind)
    groups = [group_of[key] for key, _ in shared] if group_of else None
    theirs = {(s.team_id, s.name): s for s in best_systems(second, most=None)}
    rows: list[list[Content]] = []
    for system in best_systems(first):
        if counterpart := theirs.get((system.team_id, system.name)):
            sides = scored(system, 0), scored(counterpart, 1)
            for metric in metrics:
                found = difference(*sides, metric.name)
                scores = [metric.value_in(side.metrics) for side in sides]
                rows.append(
                    [system.name, metric.title, *scores, as_estimate(found), PValue(found.p_value)]
                )
    return Exhibit(
        f"tracks-{second.board.track}",
        f"{first.board.track} against {second.board.track}",
        f"On the {len(shared):,} datapoints whose texts are in both, each judged by its own "
        "track's gold. The difference is paired, with its 95% interval. No p-value is corrected.",
        ["System", "Metric", str(first.board.track), str(second.board.track), "Difference", "p"],
        rows,
        groups=1,
    )
