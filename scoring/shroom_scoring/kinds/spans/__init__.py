"""The `spans` kind: which characters of an answer are hallucinated? As in Mu-SHROOM 2025."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.names import usual_split
from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Facet, FieldChoice, Kind, Place
from shroom_scoring.kinds.datapoints import Datapoint, Dataset, Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored, word_spans
from shroom_scoring.kinds.judging import AGREEMENT, Judged, agreement_band
from shroom_scoring.kinds.spans import labels, reading
from shroom_scoring.kinds.spans.labels import HARD, SOFT
from shroom_scoring.kinds.spans.reading import BY_PRODUCTS, OUTPUT
from shroom_scoring.kinds.spans.showing import shaded
from shroom_scoring.metrics.characters import COR, IOU, cor, iou
from shroom_scoring.metrics.counts import Counts, Values, resampled_mean
from shroom_scoring.problems import Findings, listing, quote


class Spans(Kind):
    name = "spans"
    metrics = (IOU, COR)
    facets = (Facet("model_id", "Model"),)

    input_fields = ("lang", "model_input", OUTPUT, "model_id", *BY_PRODUCTS)
    dataset_fields = (*input_fields, HARD, SOFT, "annotations")
    prediction_fields = (HARD, SOFT)
    text_fields = ("model_input", OUTPUT)
    output_field = OUTPUT
    checkpoint_field = "model_id"
    votes_field = "annotations"
    unit = "characters"

    def size(self, inputs: Fields) -> int:
        return len(inputs[OUTPUT])

    def locate(self, name: str, dataset: Dataset) -> list[Place]:
        """Divide a dataset into one track for each language."""
        by_language: dict[str, list[Datapoint]] = {}
        for item in dataset.items:
            by_language.setdefault(item.inputs["lang"].lower(), []).append(item)
        split = usual_split(name)
        return [
            Place(split, lang or None, Dataset(self, items)) for lang, items in by_language.items()
        ]

    def recognizes(self, table: Table) -> bool:
        return bool(table.find(OUTPUT))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return map(reading.read_inputs, rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        if all(is_blank(cell) for field in (HARD, SOFT) for cell in table.column(field)):
            return None
        return map(reading.read_gold, rows_of(table, findings))

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        hard, soft = choice.label or HARD, choice.probability or SOFT
        absent = [
            name for name in (choice.label, choice.probability) if name and not table.find(name)
        ]
        if not absent and table.find(hard, soft):
            return [labels.read_labels(row, hard, soft) for row in rows_of(table, findings)]
        lack = (
            f"no field {listing(absent)}" if absent else f"neither {quote(hard)} nor {quote(soft)}"
        )
        text = f"It has {lack}. Its fields are {listing(table.fields)}."
        options = ("label_field", "probability_field")
        findings.fault("which-fields", text, options=options, fields=table.fields[:100])
        return [None] * len(table.rows)

    def check_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> None:
        spans = prediction[HARD] + prediction[SOFT]
        if fault := next(labels.outside(spans, self.size(inputs)), None):
            findings.fault("span-outside", "Rows with a span outside the text", f"{name} ({fault})")

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        return {name: fmean(values) for name, values in self._by_item(gold, predictions).items()}

    def resample(
        self, gold: Sequence[Fields], predictions: Sequence[Any], counts: Counts
    ) -> dict[str, Values]:
        by_item = self._by_item(gold, predictions)
        return {name: resampled_mean(values, counts) for name, values in by_item.items()}

    def _by_item(
        self, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, list[float]]:
        overlaps, correlations = [], []
        for item, prediction in zip(gold, predictions, strict=True):
            length = item["length"]
            overlaps.append(iou(labels.marked(item, length), labels.marked(prediction, length)))
            shares = labels.probabilities(item, length)
            correlations.append(cor(shares, labels.probabilities(prediction, length)))
        return {IOU.name: overlaps, COR.name: correlations}

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        sizes = [item["length"] for item in gold]
        return Judged(
            sizes=np.array(sizes),
            labels=np.concatenate(list(map(labels.marked, gold, sizes))),
            shares=np.concatenate(list(map(labels.probabilities, gold, sizes))),
            flags=np.concatenate(list(map(labels.marked, predictions, sizes))),
            probabilities=np.concatenate(list(map(labels.probabilities, predictions, sizes))),
        )

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        shares = labels.probabilities(gold, gold["length"])
        return {"Checkpoint": inputs.get("model_id", ""), AGREEMENT: agreement_band(shares)}

    def export(self, inputs: Fields, gold: Fields | None, spelling: str) -> Fields:
        if not gold:
            return inputs
        soft = [{"start": start, "prob": prob, "end": end} for start, end, prob in gold[SOFT]]
        votes = {self.votes_field: gold[self.votes_field]} if self.votes_field in gold else {}
        return inputs | {SOFT: soft, HARD: gold[HARD], **votes}

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        text = inputs[OUTPUT]
        return inputs | {
            "gold": shaded(text, gold) if gold else None,
            "predicted": shaded(text, prediction) if prediction else None,
        }

    def example(self, key: str, inputs: Fields) -> Example:
        return Example(
            key=key,
            source=inputs["model_input"],
            reference=inputs["model_input"],
            output=inputs[OUTPUT],
            words=word_spans(inputs[OUTPUT]),
            checkpoint=inputs.get("model_id", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Use the detector's spans as they are. Where it has none, nothing is marked."""
        return Predicted([score or {HARD: []} for score in target.scores])
