"""A system's scores on each datapoint alone."""

import math
from statistics import fmean

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.predictions.reading import Predictions
from shroom_scoring.problems import Findings
from shroom_scoring.uncertainty.resampling import Metrics


def scores_by_datapoint(dataset: Dataset, predictions: Predictions, whole: Metrics) -> list[Fields]:
    """Return each datapoint's row number, id, wrong labels, and part in the metrics of `whole`."""
    kind, gold = dataset.kind, list(dataset.gold.values())
    predicted = [predictions[key] for key in dataset.gold]
    rows: list[Fields] = [
        {"row": number, "id": item.inputs.get("id")} for number, item in enumerate(dataset.items, 1)
    ]
    for criterion in kind.criteria:
        judged = kind.analysis(criterion).judge(gold, predicted)
        if judged.is_empty:
            continue
        for row, errors in zip(rows, judged.sum_by_item(judged.wrong), strict=True):
            row[f"{kind.metrics.prefix(criterion)}errors"] = int(errors)
    alone = [
        kind.metrics.evaluate([g], [p], Findings()) for g, p in zip(gold, predicted, strict=True)
    ]
    for name, value in whole.items():
        values = [each.get(name) for each in alone]
        if _is_mean_of(value, values):
            for row, own in zip(rows, values, strict=True):
                row[name] = own
    return rows


def _is_mean_of(value: float | None, values: list[float | None]) -> bool:
    """Whether a metric is a mean over datapoints. Others, such as F1, say nothing of one."""
    defined = [each for each in values if each is not None]
    return value is not None and len(defined) == len(values) and math.isclose(fmean(defined), value)
