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
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.probabilities import warn_if_out_of_range
from shroom_scoring.kinds.words.layout import labelled_words, sentence_lengths
from shroom_scoring.problems import Findings, quote

TYPES = ("intrinsic", "extrinsic")
VOTES = re.compile(r"(intrinsic|extrinsic)_hallucinations-(\w+)")


def read_inputs(row: RowReader) -> Fields:
    inputs: Fields = {"article": row.text("article", required=True)}
    sentences = to_structure(row.get("candidate_sentences"))
    has_whole = not is_blank(row.get("candidate"))
    if is_blank(sentences) and has_whole:
        sentences = [row.text("candidate")]
    if not isinstance(sentences, list) or not all(isinstance(each, str) for each in sentences):
        row.fault("bad-text", 'Rows with neither a "candidate" nor a list of "candidate_sentences"')
        sentences = []
    sentences = [storable_text(sentence) for sentence in sentences]
    inputs["candidate"] = row.text("candidate") if has_whole else " ".join(sentences)
    inputs["candidate_sentences"] = sentences
    if not is_blank(row.get("sentence")):
        inputs["sentence"] = row.text("sentence")
    if not is_blank(row.get("model")):
        inputs["model"] = row.text("model").strip()
    if labelled_words(inputs) is None:
        row.fault("bad-text", 'Rows with a sentence that is not in their "candidate"')
    return inputs


def read_gold(row: RowReader) -> Fields:
    # The inputs' own faults are reported where they are read.
    size = sum(sentence_lengths(read_inputs(RowReader(row.table, row.index, Findings()))))
    gold: Fields = {name: _labels(row, f"{name}_hallucinations", size) for name in TYPES}
    for field in row.table.fields:
        if (vote := VOTES.fullmatch(field)) and not is_blank(row.get(field)):
            name, annotator = vote.groups()
            votes = gold.setdefault("votes", {}).setdefault(annotator, {})
            votes[name] = _labels(row, field, size)
    return gold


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
