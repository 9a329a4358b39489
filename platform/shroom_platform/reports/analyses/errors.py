"""Where systems go wrong.

For one system: its scores by slice, its confusion matrix and its curves. For a board: the
datapoints that most of its systems get wrong.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from shroom_platform.access.scores import System
from shroom_platform.common.charts import Axis, Lines, Point, Series, share_axis
from shroom_platform.common.exhibits import Content, Exhibit, best_in_columns, or_dash
from shroom_platform.common.precision import Estimate
from shroom_platform.reports.study_jobs import tracked
from shroom_platform.reports.systems import Datapoints
from shroom_scoring.analysis import curves
from shroom_scoring.analysis.errors import contradicted, hardest
from shroom_scoring.analysis.slices import MIN_SLICE_SIZE, score_slices
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.outputs.criteria import as_output_criterion

MOST_SCATTERED = 500
_FARTHEST = 1e9
_DIAGONAL = [(0, 0), (1, 1)]
_NO_NUMBER = (
    f"A slice has no number if it has fewer than {MIN_SLICE_SIZE} datapoints, or if its gold or "
    "its predictions are too uniform for the metric."
)


def slices(datapoints: Datapoints, predictions: Sequence[Any]) -> Exhibit:
    """Tabulate one system's ranking metrics on each slice, with intervals."""
    analysis, seed = datapoints.analysis, datapoints.version.content_hash
    metrics = datapoints.ranking
    rows: list[list[Content]] = [
        [
            each.group,
            each.name,
            each.size,
            *(Estimate(each.metrics[m.name], each.intervals[m.name]) for m in metrics),
        ]
        for each in score_slices(
            analysis, datapoints.inputs, datapoints.gold, predictions, seed, datapoints.groups
        )
    ]
    return Exhibit(
        "slices",
        "Scores by slice",
        f"With 95% intervals. {_NO_NUMBER}",
        ["By", "Slice", "Datapoints", *(metric.title for metric in metrics)],
        rows,
        groups=1,
    )


def slices_of_all(datapoints: Datapoints, systems: Sequence[System]) -> Exhibit:
    """Tabulate several systems side by side on each slice, by the first ranking metric."""
    metric = datapoints.ranking[0]
    analysis = replace(datapoints.analysis, metrics=datapoints.analysis.metrics.only(metric))
    columns = [
        score_slices(
            analysis, datapoints.inputs, datapoints.gold, datapoints.predictions(each), None
        )
        for each in systems
    ]
    rows: list[list[Content]] = [
        [row[0].group, row[0].name, row[0].size, *(or_dash(s.metrics[metric.name]) for s in row)]
        for row in zip(*columns, strict=True)
    ]
    # With the systems as rows, the best in each column is the best on that slice.
    by_system = list(zip(*(row[3:] for row in rows), strict=True))
    best = best_in_columns(by_system, dict.fromkeys(range(len(rows)), metric))
    return Exhibit(
        "slices",
        f"{metric.title} of the best systems, by slice",
        _NO_NUMBER,
        ["By", "Slice", "Datapoints", *(system.name for system in systems)],
        rows,
        groups=1,
        best={(row, 3 + system) for system, row in best},
    )


def against_gold(datapoints: Datapoints, judged: Judged) -> Exhibit | None:
    """Set one system's answers against the gold's: a confusion matrix, or a scatter of ratings."""
    criterion, unit = datapoints.analysis.criterion, datapoints.split.kind.display.unit
    if judged.gold_answers is None or judged.answers is None:
        return None if judged.is_empty else _confusion(judged, criterion, unit)
    pairs = list(zip(judged.gold_answers.tolist(), judged.answers.tolist(), strict=True))
    if classes := list(as_output_criterion(criterion).options):
        return _class_confusion(Counter(pairs), classes)
    return _scatter(pairs)


def _class_confusion(counts: Counter[tuple[int, int]], classes: Sequence[str]) -> Exhibit:
    places = range(len(classes))
    return Exhibit(
        "confusion",
        "Confusion matrix",
        "Numbers of outputs. Rows are the gold classes, and columns the predicted ones.",
        ["Gold", *classes],
        [[classes[gold], *(counts[gold, predicted] for predicted in places)] for gold in places],
    )


def _scatter(pairs: Sequence[Point]) -> Exhibit:
    step = math.ceil(len(pairs) / MOST_SCATTERED)
    points = [(_plottable(gold), _plottable(predicted)) for gold, predicted in pairs[::step]]
    sample = f", from an even sample of {len(points):,}" if step > 1 else ""
    return Exhibit(
        "scatter",
        "Predictions against the gold",
        f"Each dot is a datapoint{sample}.",
        ["Gold", "Prediction"],
        [list(point) for point in points],
        Lines(Axis("Gold"), Axis("Prediction"), [Series("This system", points)], is_scatter=True),
    )


def _plottable(number: float) -> float:
    return min(max(number, -_FARTHEST), _FARTHEST)


def _confusion(judged: Judged, criterion: Criterion, unit: str) -> Exhibit:
    matrix, (yes, no) = curves.confusion(judged), criterion.sides
    return Exhibit(
        "confusion",
        "Confusion matrix",
        f"Numbers of {unit}. Where a system gives no labels, a probability above 0.5 flags.",
        ["Gold", "Flagged", "Not flagged"],
        [
            [yes, matrix.found, matrix.missed],
            [no, matrix.false_alarms, matrix.passed],
        ],
    )


def threshold_curves(judged: Judged, unit: str) -> list[Exhibit]:
    """Return the precision-recall and ROC curves, or nothing if the gold has only one label."""
    if not (points := curves.thresholds(judged)):
        return []
    base_rate = float(judged.labels.mean())
    caption = f"From flagging the {unit} whose probability is at least a threshold."
    precision_recall = Lines(
        share_axis("Recall"),
        share_axis("Precision"),
        [Series("This system", [(each.recall, each.precision) for each in points])],
        guide=Series("Chance", [(0, base_rate), (1, base_rate)]),
    )
    roc = Lines(
        share_axis("False positive rate"),
        share_axis("True positive rate"),
        [Series("This system", [(0, 0), *((p.false_alarm_rate, p.recall) for p in points)])],
        guide=Series("Chance", _DIAGONAL),
    )
    return [
        Exhibit(
            "precision-recall",
            "Precision and recall",
            caption,
            ["Threshold", "Recall", "Precision"],
            [[each.probability, each.recall, each.precision] for each in points],
            precision_recall,
        ),
        Exhibit(
            "roc",
            "ROC curve",
            caption,
            ["Threshold", "False positive rate", "True positive rate"],
            [[each.probability, each.false_alarm_rate, each.recall] for each in points],
            roc,
        ),
    ]


def calibration(judged: Judged, unit: str) -> Exhibit:
    bins = curves.calibration(judged)
    x, y = "Mean probability", "Mean share of votes"
    return Exhibit(
        "calibration",
        "Calibration",
        f"The {unit} in {curves.BINS} bins by probability, against the annotators' votes.",
        [x, y, unit.title()],
        [[each.probability, each.share, each.size] for each in bins],
        Lines(
            share_axis(x),
            share_axis(y),
            [Series("This system", [(each.probability, each.share) for each in bins])],
            guide=Series("Calibrated", _DIAGONAL),
        ),
    )


BEST = 5

Notes = list[tuple[int, str]]
"""The positions of datapoints, each with a remark to show above it."""


def item_lists(datapoints: Datapoints, systems: Sequence[System]) -> list[tuple[Exhibit, Notes]]:
    """List the hardest datapoints, and those on which the best systems all oppose the gold.

    The systems must be in the board's order. Baselines count only on a board with no teams.
    """
    counted = [system for system in systems if system.team_id] or systems
    if not counted:
        return []
    kind, best = datapoints.split.kind, counted[:BEST]

    def judged(chosen: Sequence[System], step: str) -> Iterator[Judged]:
        return (datapoints.judge(datapoints.predictions(each)) for each in tracked(chosen, step))

    if not (sizes := datapoints.judge(datapoints.predictions(counted[0])).sizes).any():
        return []
    shares = hardest(judged(counted, "Finding the hardest datapoints"))
    opposed = contradicted(judged(best, "Finding where the best systems oppose the gold"))

    def table(name: str, title: str, caption: str, heading: str, by: dict[int, float]) -> Exhibit:
        rows: list[list[Content]] = [
            [at + 1, datapoints.keys[at], value, datapoints.inputs[at][kind.schema.output_field]]
            for at, value in by.items()
        ]
        return Exhibit(name, title, caption, ["Row", "Key", heading, "Output"], rows)

    def units(at: int) -> str:
        size = sizes[at]
        return f" on {opposed[at]:,} of {size:,} {kind.display.unit}" if size > 1 else ""

    hard = table(
        "hardest",
        "The hardest datapoints",
        f"By the share of wrong labels from the board's systems ({len(counted):,}).",
        "Share of wrong labels",
        shares,
    )
    doubtful = table(
        "contradicted",
        "Where the best systems all contradict the gold",
        f"{len(opposed):,} of {len(datapoints.keys):,} datapoints, on which the gold may be worth "
        f"a second look. The systems are {', '.join(system.name for system in best)}.",
        f"Contradicted {kind.display.unit}",
        dict(opposed),
    )
    return [
        (hard, [(at, f"{share:.0%} of the labels are wrong") for at, share in shares.items()]),
        (doubtful, [(at, f"All oppose the gold{units(at)}") for at in opposed]),
    ]
