"""Reading, checking, writing and scoring the labels of words."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from shroom_scoring.files.cells import (
    is_blank,
    is_withheld,
    storable_text,
    to_bit,
    to_list,
    to_number,
    to_structure,
)
from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Judged
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Baselines, Calibration, Example, Predicted, Scored
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice, warn_if_out_of_range
from shroom_scoring.kinds.schema import Columns, TaskSchema
from shroom_scoring.kinds.schemes import Scheme
from shroom_scoring.kinds.words.display import WordAnalysis, WordDisplay
from shroom_scoring.kinds.words.labels import (
    TYPES,
    either_type,
    label_sets,
    labelled_words,
    scores,
    sentence_lengths,
    shares,
    sizes,
)
from shroom_scoring.kinds.words.scheme import WordsScheme
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings, listing, quote

RELEASE_CHECKPOINT = "facebook/bart-large-cnn"
"""The model that wrote the summaries of both released datasets, whose files don't name it."""

_WORD_LISTS = ("candidate_words", "sentence_words")
"""Columns of the released files that repeat the texts. Downloads have them too."""


class WordSchema(TaskSchema):
    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        return ("word_probs",)

    def knows(self, column: str) -> bool:
        is_vote = _vote_in(column, self.columns) is not None
        return super().knows(column) or is_vote or column in _WORD_LISTS

    def has_outputs(self, table: Table) -> bool:
        return bool(self.columns.find(table, "candidate", "candidate_sentences"))

    def is_gold_alone(self, table: Table) -> bool:
        """Labels of words can't be read without the words."""
        return False

    def export_inputs(self, inputs: Fields) -> Fields:
        """Add the list of the labelled words, for the participants' convenience."""
        spans = labelled_words(inputs) or ()
        words = [inputs["candidate"][start:end] for start, end in spans]
        column = "sentence_words" if "sentence" in inputs else "candidate_words"
        return super().export_inputs(inputs) | {column: _shaped(words, inputs)}


class WordBaselines(Baselines):
    def example(self, key: str, inputs: Fields) -> Example:
        return Example(
            key=key,
            source=inputs["article"],
            reference=inputs["article"],
            target=inputs.get("reference", ""),
            output=inputs["candidate"],
            words=labelled_words(inputs) or (),
            sentences=sentence_lengths(inputs),
            task="Sum",
            checkpoint=inputs.get("model") or RELEASE_CHECKPOINT,
        )

    def predict(self, target: Scored, fit: Scored | None, calibration: Calibration) -> Predicted:
        """Use the word scores without calibration. Where there are none, no word is marked."""
        pairs = zip(target.examples, target.scores, strict=True)
        return Predicted(
            [score or {"word_probs": [0.0] * len(each.words)} for each, score in pairs]
        )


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
    _schema_type = WordSchema
    _display_type = WordDisplay
    _baselines_type = WordBaselines
    _analysis_type = WordAnalysis

    def task_faults(self) -> Iterator[str]:
        if "article" not in self.columns:
            yield 'A words task needs "source" under [fields].'
        if not self.columns.names(*TYPES):
            yield 'A words task needs "intrinsic" or "extrinsic", or both.'

    def size(self, inputs: Fields) -> int:
        return sum(sentence_lengths(inputs))

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        return (_read_inputs(row, self.columns) for row in rows_of(table, findings))

    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        cells = (cell for name in self.columns.names(*TYPES) for cell in table.column(name))
        if all(is_blank(cell) or is_withheld(cell) for cell in cells):
            return None
        return (_read_gold(row, self.columns) for row in rows_of(table, findings))

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        wanted = choice.probability or "word_probs"
        if field := table.find(wanted):
            return [_read_prediction(row, field) for row in rows_of(table, findings)]
        text = f"It has no field {quote(wanted)}. Its fields are {listing(table.fields)}."
        findings.fault(
            "which-fields", text, options=("probability_field",), fields=table.fields[:100]
        )
        return [None] * len(table.rows)

    def checked_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> Any:
        expected, found = self.size(inputs), len(prediction["word_probs"])
        if found != expected:
            text = "Rows without one probability for each labelled word"
            findings.fault("word-count", text, f"{name} (expected {expected}, found {found})")
        return prediction

    def _export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        row = {}
        suffixed = [(f"-{name}", votes) for name, votes in sorted(gold.get("votes", {}).items())]
        for suffix, labels in (*suffixed, ("", gold)):
            for name in TYPES:
                if name in labels and name in self.columns:
                    row[self.columns[name] + suffix] = _shaped(labels[name], inputs)
        return row

    def sample_predictions(self) -> list[Fields]:
        return [{"word_probs": [0.0, 0.1, 0.9]}]

    def _pairings(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, Pairing]:
        """Give metrics an array of labels, and one of probabilities, for each datapoint's words."""
        numbers, starts = scores(predictions), np.cumsum(sizes(gold))[:-1]
        pairings = {}
        for prefix, labels, kept in label_sets(gold):
            cuts = np.r_[0, np.cumsum(kept)][starts]
            pairings[prefix] = Pairing(np.split(labels[kept], cuts), np.split(numbers[kept], cuts))
        return pairings

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        numbers = scores(predictions)
        return Judged(
            sizes=sizes(gold),
            labels=np.concatenate([either_type(item) for item in gold]),
            shares=np.concatenate([shares(item) for item in gold]),
            flags=numbers > 0.5,
            probabilities=numbers,
        )

    def scheme(self, criterion: Criterion | None = None) -> Scheme:
        return WordsScheme()


def _shaped(values: Sequence[Any], inputs: Fields) -> list[Any]:
    """Return the words' values as released: a flat list for one sentence, or a list for each."""
    rest = iter(values)
    lists = [list(islice(rest, length)) for length in sentence_lengths(inputs)]
    return lists[0] if "sentence" in inputs else lists


def _read_inputs(row: RowReader, columns: Columns) -> Fields:
    inputs: Fields = {"article": columns.text(row, "article", required=True)}
    sentences = to_structure(columns.get(row, "candidate_sentences"))
    has_whole = not is_blank(columns.get(row, "candidate"))
    if is_blank(sentences) and has_whole:
        sentences = [columns.text(row, "candidate")]
    if not isinstance(sentences, list) or not all(isinstance(each, str) for each in sentences):
        wanted = listing(columns.names("candidate", "candidate_sentences"))
        row.fault("bad-text", f"Rows with neither a text nor a list of sentences in {wanted}")
        sentences = []
    sentences = [storable_text(sentence) for sentence in sentences]
    inputs["candidate"] = columns.text(row, "candidate") if has_whole else " ".join(sentences)
    inputs["candidate_sentences"] = sentences
    for field in ("sentence", "reference"):
        if not is_blank(columns.get(row, field)):
            inputs[field] = columns.text(row, field)
    if not is_blank(columns.get(row, "model")):
        inputs["model"] = columns.text(row, "model").strip()
    if labelled_words(inputs) is None:
        text = f"Rows with a sentence that is not in their {quote(columns['candidate'])}"
        row.fault("bad-text", text)
    return inputs


def _read_gold(row: RowReader, columns: Columns) -> Fields:
    # The inputs' own faults are reported where they are read.
    size = sum(sentence_lengths(_read_inputs(RowReader(row.table, row.index, Findings()), columns)))
    gold: Fields = {
        name: _labels(row, columns[name], size) if name in columns else [0] * size for name in TYPES
    }
    for field in row.table.fields:
        if (vote := _vote_in(field, columns)) and not is_blank(row.get(field)):
            name, annotator = vote
            votes = gold.setdefault("votes", {}).setdefault(annotator, {})
            votes[name] = _labels(row, field, size)
    return gold


def _vote_in(column: str, columns: Columns) -> tuple[str, str] | None:
    """Return the type and the annotator of a column such as `intrinsic_hallucinations-2`."""
    labels, _, annotator = column.rpartition("-")
    for name in TYPES:
        if labels and labels == columns[name] and re.fullmatch(r"\w+", annotator):
            return name, annotator
    return None


def _flat(value: object) -> list[Any] | None:
    """Read a list of values, or a list for each sentence, as one flat list."""
    cells = to_list(to_structure(value))
    if cells is None:
        return None
    flat: list[Any] = []
    for part in cells:
        flat += part if isinstance(part, list) else [part]
    return flat


def _labels(row: RowReader, field: str, size: int) -> list[int]:
    cells = _flat(row.get(field))
    bits = [to_bit(cell) for cell in cells or ()]
    if cells is None or None in bits:
        row.fault("bad-gold", f'Rows whose "{field}" is not a list of 0 and 1')
    elif len(bits) != size:
        text = f'Rows whose "{field}" doesn\'t have one label for each word'
        row.fault("bad-gold", text, f"expected {size}, found {len(bits)}")
    return [int(bool(bit)) for bit in bits]


def _read_prediction(row: RowReader, field: str) -> Fields | None:
    value = row.get(field)
    cells = _flat(value)
    numbers = [number for cell in cells or () if (number := to_number(cell)) is not None]
    if cells is None or len(numbers) < len(cells):
        culprit = value if cells is None else next(c for c in cells if to_number(c) is None)
        text = f"Rows whose {quote(field)} is not a list of finite numbers"
        row.fault("bad-number", text, quote(culprit))
        return None
    warn_if_out_of_range(row, numbers)
    aligned = to_structure(row.get("aligned_to"))
    if isinstance(aligned, list) and len(aligned) == len(numbers) and any(map(_is_span, aligned)):
        return {"word_probs": numbers, "aligned_to": [s if _is_span(s) else None for s in aligned]}
    return {"word_probs": numbers}


def _is_span(value: object) -> bool:
    if not isinstance(value, list) or [type(end) for end in value] != [int, int]:
        return False
    return bool(0 <= value[0] < value[1] < 2**31)
