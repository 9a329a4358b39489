"""The `words` kind: which words of a summary are hallucinated? As in FRANK and TLHD-CNNDM."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice, Kind, Place
from shroom_scoring.kinds.datapoints import Dataset, Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored
from shroom_scoring.kinds.judging import AGREEMENT, Aspect, Judged, agreement_band
from shroom_scoring.kinds.words import layout, pooling, reading, showing
from shroom_scoring.kinds.words.reading import TYPES
from shroom_scoring.metrics.counts import Counts, Values
from shroom_scoring.metrics.detection import METRICS, detection_metrics, resampled_detection
from shroom_scoring.problems import Findings, listing, quote

RELEASE_CHECKPOINT = "facebook/bart-large-cnn"
"""The model that wrote the summaries of both released datasets, whose files don't name it."""

_LABELS = tuple(f"{name}_hallucinations" for name in TYPES)
_NAME = re.compile(
    r"(?P<track>[a-z0-9-]+)_annotations\.|(?P<split>[a-z0-9-]+)\.(?P<of>[a-z0-9-]+)\."
)


class Words(Kind):
    name = "words"
    metrics = METRICS

    input_fields = ("article", "candidate", "candidate_sentences", "sentence", "model")
    dataset_fields = (*input_fields, *_LABELS, "candidate_words", "sentence_words")
    prediction_fields = ("word_probs",)
    text_fields = ("article", "candidate")
    output_field = "candidate"
    checkpoint_field = "model"
    votes_field = "votes"
    unit = "words"

    def knows(self, field: str) -> bool:
        return super().knows(field) or bool(reading.VOTES.fullmatch(field))

    def size(self, inputs: Fields) -> int:
        return sum(layout.sentence_lengths(inputs))

    def locate(self, name: str, dataset: Dataset) -> list[Place]:
        """Read the split and track from a name like `test.frank.json`.

        A name like `frank_annotations.jsonl` also means the test split of the track `frank`.
        """
        found = _NAME.match(name.rpartition("/")[2].casefold())
        if found is None:
            return [Place(None, None, dataset)]
        return [Place(found["split"] or "test", found["track"] or found["of"], dataset)]

    def recognizes(self, table: Table) -> bool:
        return bool(table.find("article") and table.find("candidate", "candidate_sentences"))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return map(reading.read_inputs, rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        if all(is_blank(cell) for field in _LABELS for cell in table.column(field)):
            return None
        return map(reading.read_gold, rows_of(table, findings))

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        wanted = choice.probability or "word_probs"
        if field := table.find(wanted):
            return [reading.read_prediction(row, field) for row in rows_of(table, findings)]
        text = f"It has no field {quote(wanted)}. Its fields are {listing(table.fields)}."
        findings.fault(
            "which-fields", text, options=("probability_field",), fields=table.fields[:100]
        )
        return [None] * len(table.rows)

    def check_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> None:
        expected, found = self.size(inputs), len(prediction["word_probs"])
        if found != expected:
            text = "Rows without one probability for each labelled word"
            findings.fault("word-count", text, f"{name} (expected {expected}, found {found})")

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> dict[str, float | None]:
        scores = pooling.scores(predictions)
        metrics = {
            prefix + name: value
            for prefix, labels, kept in pooling.label_sets(gold)
            for name, value in detection_metrics(labels[kept], scores[kept]).items()
        }
        if any(metrics[metric.name] is None for metric in METRICS):
            text = "Some metrics are undefined, as the gold marks no word, or every word."
            findings.warn("undefined", text)
        return metrics

    def resample(
        self, gold: Sequence[Fields], predictions: Sequence[Any], counts: Counts
    ) -> dict[str, Values]:
        scores = pooling.scores(predictions)
        items = np.repeat(np.arange(len(gold)), pooling.sizes(gold))
        resampled: dict[str, Values] = {}
        for prefix, labels, kept in pooling.label_sets(gold):
            found = resampled_detection(labels[kept], scores[kept], items[kept], counts)
            resampled |= {prefix + name: values for name, values in found.items()}
        return resampled

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        scores = pooling.scores(predictions)
        return Judged(
            sizes=pooling.sizes(gold),
            labels=np.concatenate([pooling.either_type(item) for item in gold]),
            shares=np.concatenate([pooling.shares(item) for item in gold]),
            flags=scores > 0.5,
            probabilities=scores,
        )

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        agreement = agreement_band(pooling.shares(gold)) if gold.get("votes") else ""
        return {"Checkpoint": inputs.get("model", ""), AGREEMENT: agreement}

    def aspects(self, gold: Sequence[Fields]) -> list[Aspect]:
        return [
            Aspect("Type", name.title(), f"{name}_", sum(any(item[name]) for item in gold))
            for name in TYPES
        ]

    def export(self, inputs: Fields, gold: Fields | None, spelling: str) -> Fields:
        """Return a released row, with flat lists for one sentence, or else a list for each."""

        def shaped(values: Sequence[Any]) -> list[Any]:
            rest = iter(values)
            lists = [list(islice(rest, length)) for length in layout.sentence_lengths(inputs)]
            return lists[0] if "sentence" in inputs else lists

        spans = layout.labelled_words(inputs) or ()
        words = [inputs["candidate"][start:end] for start, end in spans]
        words_field = "sentence_words" if "sentence" in inputs else "candidate_words"
        row = inputs | {words_field: shaped(words)}
        if gold:
            for annotator, votes in sorted(gold.get("votes", {}).items()):
                row |= {f"{k}_hallucinations-{annotator}": shaped(v) for k, v in votes.items()}
            row |= {f"{name}_hallucinations": shaped(gold[name]) for name in TYPES}
        return row

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        return showing.present(inputs, gold, prediction)

    def example(self, key: str, inputs: Fields) -> Example:
        return Example(
            key=key,
            source=inputs["article"],
            reference=inputs["article"],
            output=inputs["candidate"],
            words=layout.labelled_words(inputs) or (),
            sentences=layout.sentence_lengths(inputs),
            task="Sum",
            checkpoint=inputs.get("model") or RELEASE_CHECKPOINT,
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Use the word scores without calibration. Where there are none, no word is marked."""
        pairs = zip(target.examples, target.scores, strict=True)
        return Predicted(
            [score or {"word_probs": [0.0] * len(each.words)} for each, score in pairs]
        )
