"""The `binary` kind: is this output a hallucination? As in SHROOM 2024."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from shroom_scoring.files.names import official_name
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Facet, FieldChoice, Kind, Place
from shroom_scoring.kinds.binary import schema, slicing
from shroom_scoring.kinds.binary.calibration import calibrate
from shroom_scoring.kinds.binary.gold import read_gold
from shroom_scoring.kinds.binary.inputs import read_inputs
from shroom_scoring.kinds.binary.predictions import read_predictions
from shroom_scoring.kinds.binary.schema import FLAGS, HALLUCINATION, PROPOSAL_NAMES, SHARE, TEXTS
from shroom_scoring.kinds.datapoints import Dataset, Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored, word_spans
from shroom_scoring.kinds.judging import Judged, Mask, PilotCase
from shroom_scoring.metrics.accuracy import ACCURACY, accuracy, resampled_accuracy
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.metrics.spearman import SPEARMAN, resampled_spearman, spearman
from shroom_scoring.problems import Findings

_GOLD_FIELDS = ("labels", "label", SHARE, *FLAGS)


class Binary(Kind):
    name = "binary"
    metrics = (ACCURACY, SPEARMAN)
    tracks = ("model-agnostic", "model-aware")
    spellings = ("release", "proposal")
    facets = (
        Facet("task", "Task"),
        Facet("model", "Checkpoint"),
        Facet("label", "Label", is_gold=True),
    )

    input_fields = (*TEXTS, "task", "ref", "model", "src_lang")
    dataset_fields = (*input_fields, *_GOLD_FIELDS, *PROPOSAL_NAMES.values())
    prediction_fields = ("label", SHARE)
    text_fields = TEXTS
    output_field = "hyp"
    checkpoint_field = "model"
    votes_field = "labels"
    is_calibrated = True
    unit = "outputs"
    has_pilot_study = True

    def is_model_aware(self, track: str) -> bool:
        return track == "model-aware"

    def locate(self, name: str, dataset: Dataset) -> list[Place]:
        return [Place(*official_name(name), dataset)]

    def recognizes(self, table: Table) -> bool:
        if table.find("hyp"):
            return True
        has_gold = table.find("label", "labels", "annotations", SHARE)
        return bool(has_gold) and not table.find(*TEXTS)

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return read_inputs(table, findings)

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        return read_gold(table, findings)

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        return read_predictions(table, choice, findings)

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        labels, probabilities = zip(*predictions, strict=True)
        correlation = spearman([item[SHARE] for item in gold], probabilities)
        if correlation is None:
            constant = "probability" if len(set(probabilities)) == 1 else "share of votes"
            text = f"Spearman's ρ is undefined, as every {constant} is the same. It ranks last."
            findings.warn("undefined", text)
        return {
            ACCURACY.name: accuracy([item["label"] == HALLUCINATION for item in gold], labels),
            SPEARMAN.name: correlation,
        }

    def resample(
        self, gold: Sequence[Fields], predictions: Sequence[Any], counts: Counts
    ) -> dict[str, Values]:
        judged = self.judge(gold, predictions)
        return {
            ACCURACY.name: resampled_accuracy(judged.labels, judged.flags, counts),
            SPEARMAN.name: resampled_spearman(judged.shares, judged.probabilities, counts),
        }

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        return Judged(
            sizes=np.ones(len(gold), dtype=np.intp),
            labels=np.array([item["label"] == HALLUCINATION for item in gold]),
            shares=np.array([item[SHARE] for item in gold], dtype=float),
            flags=np.array([each[0] for each in predictions], dtype=bool),
            probabilities=np.array([each[1] for each in predictions], dtype=float),
        )

    def hits(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Mask]:
        return {ACCURACY.name: ~self.judge(gold, predictions).wrong}

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        return slicing.slices(inputs, gold)

    def pilot_case(self, inputs: Fields, gold: Fields) -> PilotCase:
        return slicing.pilot_case(inputs, gold)

    def export(self, inputs: Fields, gold: Fields | None, spelling: str) -> Fields:
        row = inputs | {field: gold[field] for field in _GOLD_FIELDS if gold and field in gold}
        if spelling == "release":
            return row
        if "labels" in row:
            row["labels"] = [int(vote == HALLUCINATION) for vote in row["labels"]]
            del row[SHARE]  # the proposal derives it from the votes
        if "label" in row:
            row["label"] = int(row["label"] == HALLUCINATION)
        return {PROPOSAL_NAMES.get(field, field): value for field, value in row.items()}

    def example(self, key: str, inputs: Fields) -> Example:
        side, task = schema.reference(inputs), inputs.get("task", "")
        if side == "either":
            side = "src" if task == "PG" else "tgt"
        output = inputs.get("hyp", "")
        return Example(
            key=key,
            source=inputs.get("src", ""),
            target=inputs.get("tgt", ""),
            reference=inputs.get(side, ""),
            output=output,
            words=word_spans(output),
            task=task,
            checkpoint=inputs.get("model", ""),
            source_language=inputs.get("src_lang", ""),
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        return calibrate(target, fit, calibration)

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        shown = inputs | {
            "task_title": schema.TASKS.get(inputs.get("task", ""), ""),
            "reference": schema.reference(inputs),
        }
        if gold:
            votes = [vote == HALLUCINATION for vote in gold.get("labels", [])]
            shown |= {
                "label": gold["label"],
                "is_hallucination": gold["label"] == HALLUCINATION,
                "votes": len(votes),
                "votes_for": sum(votes),
            }
        if prediction:
            shown["predicted"] = {"label": schema.label_word(prediction[0]), "share": prediction[1]}
        return shown
