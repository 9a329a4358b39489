"""Reading datasets and predictions of the `words` kind."""

import re
from typing import Any

from shroom_scoring.files.cells import (
    is_blank,
    storable_text,
    to_bit,
    to_list,
    to_number,
    to_structure,
)
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.columns import Columns
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.probabilities import warn_if_out_of_range
from shroom_scoring.kinds.words.layout import labelled_words, sentence_lengths
from shroom_scoring.problems import Findings, listing, quote

TYPES = ("intrinsic", "extrinsic")


def read_inputs(row: RowReader, columns: Columns) -> Fields:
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


def read_gold(row: RowReader, columns: Columns) -> Fields:
    # The inputs' own faults are reported where they are read.
    size = sum(sentence_lengths(read_inputs(RowReader(row.table, row.index, Findings()), columns)))
    gold: Fields = {
        name: _labels(row, columns[name], size) if name in columns else [0] * size for name in TYPES
    }
    for field in row.table.fields:
        if (vote := vote_in(field, columns)) and not is_blank(row.get(field)):
            name, annotator = vote
            votes = gold.setdefault("votes", {}).setdefault(annotator, {})
            votes[name] = _labels(row, field, size)
    return gold


def vote_in(column: str, columns: Columns) -> tuple[str, str] | None:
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


def read_prediction(row: RowReader, field: str) -> Fields | None:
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
