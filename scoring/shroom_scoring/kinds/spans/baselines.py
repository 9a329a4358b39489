"""Baselines for spans: a detector's judged pieces of an output become its spans."""

from collections.abc import Mapping, Sequence
from typing import Any

from shroom_scoring.kinds.baselines import (
    Baselines,
    Calibration,
    Example,
    Predicted,
    Scored,
    word_spans,
)
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.spans.labels import HARD, OUTPUT, SOFT, SpanForm


class SpanBaselines(Baselines):
    def example(self, key: str, inputs: Fields) -> Example:
        source, output = inputs.get("source") or inputs.get("model_input", ""), inputs[OUTPUT]
        return Example(
            key=key,
            source=source,
            reference=source,
            output=output,
            words=word_spans(output),
            task=inputs.get("task", ""),
            checkpoint=inputs.get("model_id", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Use the detector's spans, or its words as spans. Without either, nothing is marked."""
        rows = []
        for example, score in zip(target.examples, target.scores, strict=True):
            if score and "word_probs" in score:
                words = zip(example.words, score["word_probs"], strict=True)
                rows.append(span_labels(example.output, [(*span, p) for span, p in words]))
            else:
                rows.append(score or {HARD: []})
        return Predicted(rows)

    def prediction_row(self, criterion: Criterion, predicted: Mapping[str, Any]) -> Fields:
        """Respell a row in Mu-SHROOM's form. Spans with no class get the task's first."""
        form = SpanForm.of(self.schema)
        if form.hard and not form.classes:
            return {
                self.schema.columns[field] or field: value for field, value in predicted.items()
            }
        hard = predicted.get(HARD, [])
        if SOFT in predicted and form.has_probabilities:
            soft = [[span["start"], span["end"], span["prob"]] for span in predicted[SOFT]]
        else:
            soft = [[start, end, 1.0] for start, end in hard]
        return form.written({HARD: hard, SOFT: [[*span, *form.classes[:1]] for span in soft]})


def span_labels(output: str, judged: Sequence[Sequence[Any]], above: float = 0.5) -> Fields:
    """Return pieces, each a start, an end and a probability, as a detector's row of spans.

    The space between two pieces takes the lower of their probabilities, so phrases stay whole.
    """
    soft: list[dict[str, Any]] = []
    for start, end, probability in judged:
        if soft and output[soft[-1]["end"] : start].isspace():
            lower = min(soft[-1]["prob"], probability)
            soft.append({"start": soft[-1]["end"], "end": start, "prob": lower})
        soft.append({"start": start, "end": end, "prob": probability})
    hard: list[list[int]] = []
    for span in (each for each in soft if each["prob"] > above):
        if hard and hard[-1][1] == span["start"]:
            hard[-1][1] = span["end"]
        else:
            hard.append([span["start"], span["end"]])
    return {HARD: hard, SOFT: soft}
