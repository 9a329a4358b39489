"""The metrics of spans, which first turn a datapoint's spans into a value for each character.

Gold and predictions both have hard spans, `[start, end]`, and soft ones, `[start, end,
probability]`, followed by a class if the task has classes. The gold also has the text's `length`,
unless it was loaded without its texts.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.metrics import CLASSES, PROBABILITIES, Metric, Undefined
from shroom_scoring.metrics.confusion import (
    Confusion,
    f1,
    from_confusion,
    of_labels,
    precision,
    recall,
)
from shroom_scoring.metrics.counts import Counts, Values, ratio
from shroom_scoring.metrics.spearman import spearman_of_runs

HARD, SOFT = "hard_labels", "soft_labels"

Labels = dict[str, Any]
Spans = Iterable[Sequence[Any]]


def covered(spans: Spans, length: int) -> NDArray[np.bool_]:
    """Return whether each character is inside one of the spans."""
    characters = np.zeros(length, dtype=bool)
    for span in spans:
        characters[span[0] : span[1]] = True
    return characters


def overwritten(spans: Spans, length: int) -> Values:
    """Return each character's probability, where a later span overwrites an earlier one."""
    characters = np.zeros(length)
    for span in spans:
        characters[span[0] : span[1]] = span[2]
    return characters


def summed(spans: Spans, length: int) -> Values:
    """Return each character's probability, where overlapping spans add up."""
    characters = np.zeros(length)
    for span in spans:
        characters[span[0] : span[1]] += span[2]
    return characters


def class_of(span: Sequence[Any]) -> str:
    """Return a soft span's class, or "" if it has none."""
    return str(span[3]) if len(span) > 3 else ""


def reach(*sides: Labels) -> int:
    """Return where the last span of any side ends."""
    return max((span[1] for side in sides for span in side[HARD] + side[SOFT]), default=0)


def text_length(gold: Labels) -> int:
    """Return the length of a datapoint's text, for metrics that count its unmarked characters."""
    if "length" not in gold:
        raise Undefined("it needs the texts, and the gold came without them")
    return int(gold["length"])


def iou(gold: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    union = int(np.count_nonzero(gold | predicted))
    return int(np.count_nonzero(gold & predicted)) / union if union else 1.0


def runs(gold: Values, predicted: Values) -> tuple[list[float], list[float], list[int]]:
    """Return both sides' value in each run of characters where neither changes, and its width."""
    is_start = np.ones(len(gold), dtype=bool)
    is_start[1:] = (gold[1:] != gold[:-1]) | (predicted[1:] != predicted[:-1])
    [starts] = is_start.nonzero()
    widths = [end - start for start, end in pairwise([*starts.tolist(), len(gold)])]
    return gold[starts].tolist(), predicted[starts].tolist(), widths


def is_constant(values: list[float]) -> bool:
    """Whether all values are the same at 8 decimals."""
    return round(min(values, default=0), 8) == round(max(values, default=0), 8)


def summed_correlation(gold: Spans, predicted: Spans, length: int) -> float:
    """Return Spearman's ρ between the characters' numbers, as SHROOM-Visions defines it.

    It is 0 if just one side is constant. If both are, it is 1 when both are zero or neither is.
    """
    first, second, widths = runs(summed(gold, length), overwritten(predicted, length))
    constant = is_constant(first), is_constant(second)
    if all(constant):
        return float(np.round(first, 8).any() == np.round(second, 8).any())
    return 0.0 if any(constant) else spearman_of_runs(first, second, widths) or 0.0


def mean_over_datapoints(score: Callable[[Labels, Labels], float], **about: Any) -> Metric:
    """Build a metric of spans that is the mean of each datapoint's score."""

    def compute(gold: Sequence[Labels], predictions: Sequence[Labels]) -> float:
        return fmean(map(score, gold, predictions))

    return Metric(kind="spans", compute=compute, of_datapoint=score, **about)


def of_responses(
    gold: Sequence[Labels], predictions: Sequence[Labels], counts: Counts
) -> Confusion:
    """Count outputs, taking one as a yes if it has a hard span."""
    labels, flags = ([bool(each[HARD]) for each in side] for side in (gold, predictions))
    return of_labels(labels, flags, counts)


def of_characters(
    gold: Sequence[Labels], predictions: Sequence[Labels], counts: Counts
) -> Confusion:
    """Count the characters in hard spans, pooled over all outputs. The others aren't counted."""
    cells = []
    for pair in zip(gold, predictions, strict=True):
        yes, flagged = (covered(side[HARD], reach(*pair)) for side in pair)
        cells.append([(yes & flagged).sum(), (~yes & flagged).sum(), (yes & ~flagged).sum(), 0])
    return Confusion(*np.einsum("ic,ir->cr", np.array(cells, dtype=float), counts))


def resampled_macro_f1(
    gold: Sequence[Labels], predictions: Sequence[Labels], counts: Counts
) -> Values:
    """Return the mean F1 of the characters' classes, of which being unmarked is one.

    As in scikit-learn, a class that neither side gives is left out of the mean.
    """
    names = sorted({class_of(span) for each in (*gold, *predictions) for span in each[SOFT]})
    numbers, size = {name: number for number, name in enumerate(names, start=1)}, len(names) + 1
    cells = np.zeros((2, len(gold), size))
    for index, pair in enumerate(zip(gold, predictions, strict=True)):
        true, predicted = (
            overwritten(
                ([*span[:2], numbers[class_of(span)]] for span in side[SOFT]), text_length(pair[0])
            ).astype(np.intp)
            for side in pair
        )
        cells[0, index] = 2 * np.bincount(true[true == predicted], minlength=size)
        cells[1, index] = np.bincount(np.r_[true, predicted], minlength=size)
    twice_right, given = np.einsum("sic,ir->scr", cells, counts)
    return ratio((twice_right / np.maximum(given, 1)).sum(axis=0), np.count_nonzero(given, axis=0))


def macro_f1(gold: Sequence[Labels], predictions: Sequence[Labels]) -> float:
    return float(resampled_macro_f1(gold, predictions, np.ones((len(gold), 1), np.uint8))[0])


def hard_iou(gold: Labels, prediction: Labels) -> float:
    """Return Mu-SHROOM's intersection over union."""
    length = reach(gold, prediction)
    return iou(covered(gold[HARD], length), covered(prediction[HARD], length))


def soft_iou(gold: Labels, prediction: Labels) -> float:
    """Return SHROOM-Visions' intersection over union."""
    length = reach(gold, prediction)
    return iou(covered(gold[SOFT], length), covered(prediction[SOFT], length))


def correlation(gold: Labels, prediction: Labels) -> float:
    """Return Mu-SHROOM's Spearman ρ. It is 1 if both sides are constant, and 0 if one is."""
    sides = (overwritten(side[SOFT], text_length(gold)) for side in (gold, prediction))
    first, second, widths = runs(*sides)
    constant = is_constant(first), is_constant(second)
    return float(all(constant)) if any(constant) else spearman_of_runs(first, second, widths) or 0.0


def correlation_of_sums(gold: Labels, prediction: Labels) -> float:
    """Return SHROOM-Visions' correlation, regardless of class."""
    return summed_correlation(gold[SOFT], prediction[SOFT], text_length(gold))


def correlation_by_class(gold: Labels, prediction: Labels) -> float:
    """Return the mean of SHROOM-Visions' correlation over the classes that either side has."""
    length, sides = text_length(gold), (gold[SOFT], prediction[SOFT])
    correlations = []
    for name in sorted({class_of(span) for side in sides for span in side}):
        marked, predicted = ([span for span in side if class_of(span) == name] for side in sides)
        correlations.append(summed_correlation(marked, predicted, length))
    return fmean(correlations) if correlations else 1.0


METRICS = [
    mean_over_datapoints(
        hard_iou,
        name="iou",
        title="IoU",
        description=(
            "The mean intersection over union of the marked characters. "
            "It is 1 if neither marks any."
        ),
    ),
    mean_over_datapoints(
        soft_iou,
        name="iou_any",
        title="IoU of any span",
        description=(
            "The mean intersection over union of the characters in any span, "
            "whatever its probability. It is 1 if neither has a span."
        ),
    ),
    mean_over_datapoints(
        correlation,
        name="cor",
        title="Correlation",
        description="The mean of Spearman's ρ between each output's characters' probabilities.",
        version="1,ties=mean",
        needs=(PROBABILITIES,),
    ),
    mean_over_datapoints(
        correlation_of_sums,
        name="cor_summed",
        title="Summed correlation",
        description=(
            "The mean of Spearman's ρ between the numbers of each output's characters. Spans that "
            "overlap add up in the gold. In a prediction, the later one overwrites the earlier."
        ),
        version="1,ties=mean",
        needs=(PROBABILITIES,),
    ),
    mean_over_datapoints(
        correlation_by_class,
        name="cor_by_class",
        title="Correlation by class",
        description=(
            "The correlation for each class in an output's gold or prediction, averaged over those "
            "classes and then over outputs. It is 1 if neither has a span."
        ),
        version="1,ties=mean",
        needs=(PROBABILITIES, CLASSES),
    ),
    from_confusion(
        precision,
        of_responses,
        name="response_precision",
        kind="spans",
        title="Response precision",
        description="The share of the system's outputs with a span that the gold has too.",
    ),
    from_confusion(
        recall,
        of_responses,
        name="response_recall",
        kind="spans",
        title="Response recall",
        description="The share of the gold's outputs with a span that the system has too.",
    ),
    from_confusion(
        f1,
        of_responses,
        name="response_f1",
        kind="spans",
        title="Response F1",
        description="The harmonic mean of precision and recall, over outputs with a span.",
    ),
    from_confusion(
        precision,
        of_characters,
        name="char_precision",
        kind="spans",
        title="Character precision",
        description="The share of the system's marked characters that the gold has too.",
    ),
    from_confusion(
        recall,
        of_characters,
        name="char_recall",
        kind="spans",
        title="Character recall",
        description="The share of the gold's marked characters that the system has too.",
    ),
    from_confusion(
        f1,
        of_characters,
        name="char_f1",
        kind="spans",
        title="Character F1",
        description="The harmonic mean of precision and recall, over marked characters.",
    ),
    Metric(
        name="char_macro_f1",
        kind="spans",
        title="Character macro-F1",
        description=(
            "The mean F1 of each class and of being unmarked, over all characters. "
            "A character has the class of the last span over it."
        ),
        needs=(CLASSES,),
        compute=macro_f1,
        resample=resampled_macro_f1,
    ),
]
