"""The pilot study's table and curves, for a board's baselines."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from django.utils.text import slugify

from shroom_platform.access.scores import System
from shroom_platform.boards.ranks import Row
from shroom_platform.common.charts import Lines, Series, share_axis
from shroom_platform.common.exhibits import Content, Exhibit, or_dash
from shroom_platform.reports.study_jobs import tracked
from shroom_platform.reports.systems import Datapoints, method_of, names_of
from shroom_scoring.analysis.pilot import ALL, CUTOFFS, Cell, Method, pilot_study
from shroom_scoring.analysis.slices import MIN_SLICE_SIZE
from shroom_worker.detectors.builtin.trivial import Majority

NOT_ANNOTATED = "not annotated"


def baselines_to_study(rows: Sequence[Row]) -> dict[int, str]:
    """Name a board's baselines by score id, except the majority one, whose scores don't vary."""
    baselines = [row for row in rows if row.baseline_id and row.name != Majority.name]
    return names_of(sorted(baselines, key=lambda row: (row.name, row.is_proxy)))


def pilot(datapoints: Datapoints, baselines: Sequence[System]) -> list[Exhibit]:
    """Return the study's table, and then the curves of each task under each kind of label."""
    cases = datapoints.analysis.pilot_cases(datapoints.inputs, datapoints.gold)
    methods = [
        method_of(baseline, datapoints) for baseline in tracked(baselines, "Reading the baselines")
    ]
    cells = pilot_study(cases, methods)
    curves = [_curves(cell, methods) for cell in cells if cell.cutoffs]
    return [_table(cells, methods), *(each for each in curves if each.rows)]


def _table(cells: Sequence[Cell], methods: Sequence[Method]) -> Exhibit:
    tasks = list(dict.fromkeys(cell.task for cell in cells))
    rows: list[list[Content]] = []
    for place, group in groupby(cells, key=lambda cell: (cell.labels, cell.outputs)):
        block = list(group)
        sizes = [NOT_ANNOTATED if cell.size is None else cell.size for cell in block]
        rows.append([*place, "Datapoints", *sizes, None])
        if any(cell.cutoffs for cell in block):
            for number, method in enumerate(methods):
                values = [cell.optimal_accuracy(number) for cell in block]
                rows.append([*place, method.name, *_with_mean(values, block)])
            rows.append([*place, "Majority class", *_with_mean([c.majority for c in block], block)])
    return Exhibit(
        "pilot",
        "Optimal accuracy, an oracle's figure",
        f"The best accuracy over {CUTOFFS} equally spaced cut-offs, from a method's lowest raw "
        "score in the cell to its highest. The cut-off is picked on the very labels that are "
        "reported, so this is an upper bound for those cut-offs, and no score. A cell needs "
        f"{MIN_SLICE_SIZE} datapoints, and scores that vary.",
        ["Labels", "Outputs", "Method", *tasks, "Mean"],
        rows,
        groups=2,
    )


def _with_mean(values: list[float | None], block: Sequence[Cell]) -> list[Content]:
    """Return a row's cells and their mean, which is left out if the row lacks a task."""
    known = [value for value in values if value is not None]
    # A mean over fewer tasks than those of the other rows would mislead.
    covers_all_tasks = len(known) == sum(cell.majority is not None for cell in block)
    return [*map(or_dash, values), or_dash(fmean(known) if covers_all_tasks else None)]


def _curves(cell: Cell, methods: Sequence[Method]) -> Exhibit:
    rows: list[list[Content]] = []
    series = []
    for method, cutoffs in zip(methods, cell.cutoffs, strict=True):
        rows += [[method.name, c.value, c.recall, c.precision, c.accuracy] for c in cutoffs]
        points = [
            (c.recall, c.precision)
            for c in cutoffs
            if c.recall is not None and c.precision is not None
        ]
        series.append(Series(method.name, points))
    outputs = "" if cell.outputs == ALL else f", {cell.outputs.lower()}"
    title = f"{cell.task}, {cell.labels.lower()}{outputs}"
    return Exhibit(
        f"pilot-{slugify(title)}",
        title,
        f"Precision and recall on {cell.size:,} datapoints. Each dot is a cut-off that flags "
        "anything, and the lines only join the dots.",
        ["Method", "Cut-off", "Recall", "Precision", "Accuracy"],
        rows if any(each.points for each in series) else [],
        Lines(share_axis("Recall"), share_axis("Precision"), series),
    )
