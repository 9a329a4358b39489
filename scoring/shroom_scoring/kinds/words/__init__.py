"""The `words` kind: which words of a summary are hallucinated? As in FRANK and TLHD-CNNDM."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored
from shroom_scoring.kinds.judging import AGREEMENT, Aspect, Judged, agreement_band
from shroom_scoring.kinds.words import layout, pooling, reading, showing
from shroom_scoring.kinds.words.reading import TYPES
from shroom_scoring.metrics.running import Pairing
from shroom_scoring.problems import Findings, listing, quote

if TYPE_CHECKING:
    from shroom_scoring.kinds.annotating import Scheme

RELEASE_CHECKPOINT = "facebook/bart-large-cnn"
"""The model that wrote the summaries of both released datasets, whose files don't name it."""

_WORD_LISTS = ("candidate_words", "sentence_words")
"""Columns of the released files that repeat the texts. Downloads have them too."""


class Words(Kind):
    roles = {
        "source": "article",
        "target": "reference",
        "output": "candidate",
        "sentences": "candidate_sentences",
        "sentence": "sentence",
        "checkpoint": "model",
    }
    gold_roles = {name: name for name in TYPES}
    usual_metrics = ("pr_auc", "best_f1")
    templates = "words"
    unit = "words"

    def check_task(self, findings: Findings) -> None:
        if "article" not in self.columns:
            findings.fault("bad-task", 'A words task needs "source" under [fields].')
        if not self.columns.names(*TYPES):
            findings.fault("bad-task", 'A words task needs "intrinsic" or "extrinsic", or both.')

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        return ("word_probs",)

    @cached_property
    def scheme(self) -> "Scheme":
        from shroom_scoring.kinds.words.annotating import WordsScheme  # scoring doesn't need it

        return WordsScheme()

    def knows(self, column: str) -> bool:
        is_vote = reading.vote_in(column, self.columns) is not None
        return super().knows(column) or is_vote or column in _WORD_LISTS

    def has_outputs(self, table: Table) -> bool:
        return bool(self.columns.find(table, "candidate", "candidate_sentences"))

    def is_gold_alone(self, table: Table) -> bool:
        """Labels of words can't be read without the words."""
        return False

    def size(self, inputs: Fields) -> int:
        return sum(layout.sentence_lengths(inputs))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return (reading.read_inputs(row, self.columns) for row in rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        if all(
            is_blank(cell) for name in self.columns.names(*TYPES) for cell in table.column(name)
        ):
            return None
        return (reading.read_gold(row, self.columns) for row in rows_of(table, findings))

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

    def sample_predictions(self) -> list[Fields]:
        return [{"word_probs": [0.0, 0.1, 0.9]}]

    def pairings(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> dict[str, Pairing]:
        """Give metrics an array of labels, and one of probabilities, for each datapoint's words."""
        scores, starts = pooling.scores(predictions), np.cumsum(pooling.sizes(gold))[:-1]
        pairings = {}
        for prefix, labels, kept in pooling.label_sets(gold):
            cuts = np.r_[0, np.cumsum(kept)][starts]
            pairings[prefix] = Pairing(np.split(labels[kept], cuts), np.split(scores[kept], cuts))
        return pairings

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

    def export_derived(self, inputs: Fields) -> Fields:
        spans = layout.labelled_words(inputs) or ()
        words = [inputs["candidate"][start:end] for start, end in spans]
        column = "sentence_words" if "sentence" in inputs else "candidate_words"
        return {column: _shaped(words, inputs)}

    def export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row = {}
        suffixed = [(f"-{name}", votes) for name, votes in sorted(gold.get("votes", {}).items())]
        for suffix, labels in (*suffixed, ("", gold)):
            for name in TYPES:
                if name in labels and name in self.columns:
                    row[self.columns[name] + suffix] = _shaped(labels[name], inputs)
        return row

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        return showing.present(inputs, gold, prediction)

    def example(self, key: str, inputs: Fields) -> Example:
        return Example(
            key=key,
            source=inputs["article"],
            reference=inputs["article"],
            target=inputs.get("reference", ""),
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


def _shaped(values: Sequence[Any], inputs: Fields) -> list[Any]:
    """Return the words' values as released: a flat list for one sentence, or a list for each."""
    rest = iter(values)
    lists = [list(islice(rest, length)) for length in layout.sentence_lengths(inputs)]
    return lists[0] if "sentence" in inputs else lists
