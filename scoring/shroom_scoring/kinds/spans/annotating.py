"""Marking hallucinated characters. A vote has `hard_labels`."""

import json
from collections.abc import Mapping

import numpy as np
import regex

from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.annotating import Marks, Piece, Sheet, Vote
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.marking import MarkingScheme
from shroom_scoring.kinds.spans.labels import HARD, SOFT, SpanForm, marked, outside, runs
from shroom_scoring.kinds.spans.quoting import Offsets, quotes_in
from shroom_scoring.kinds.spans.reading import OUTPUT

_JOINS_A_WORD = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])\w")
"""Matches a character that is marked with its word. Scripts without spaces are left out."""

_GUIDELINES = """\
You see a question and a language model's answer. Mark the parts of the answer that are \
**hallucinated**: false, or supported by nothing.

Mark the fewest characters that would have to change for the answer to be right: a wrong year or \
name, not its whole sentence. Poor wording is no hallucination.

Skip an item only if you can't judge it.
"""


class SpansScheme(MarkingScheme):
    unit = "character"
    guidelines = _GUIDELINES
    other_vote_fields = (HARD,)
    vote_format = (
        "A label is a list of [start, end] pairs, counted in characters from 0 and without the "
        "end, such as [[4, 9]]. It is [] if nothing is hallucinated."
    )

    def __init__(self, form: SpanForm) -> None:
        self.form = form

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return {name: {HARD: spans} for name, spans in gold.get("annotations", {}).items()}

    def marks(self, vote: Vote, size: int) -> Marks:
        return marked(vote, size).astype(np.int8)

    def vote(self, marks: Marks) -> Vote:
        return {HARD: [[start, end] for start, end, _ in runs(marks.tolist())]}

    def units(self, inputs: Fields) -> list[str]:
        return list(inputs[OUTPUT])

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        counts = np.sum([marked(vote, size) for vote in votes.values()], axis=0)
        majority = self.vote(2 * counts > len(votes))
        soft = [[start, end, n / len(votes)] for start, end, n in runs(counts.tolist())]
        if not self.form.has_probabilities:
            soft = [[start, end, 1.0] for start, end in majority[HARD]]
        return majority | {
            SOFT: soft,
            "length": size,
            "annotations": {name: vote[HARD] for name, vote in votes.items()},
        }

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        """Cut the answer into grapheme clusters, so that no mark parts a vowel from its letter."""
        pieces, word, was_joining = [], 0, False
        for cluster in regex.findall(r"\X", inputs[OUTPUT]):
            joins = bool(_JOINS_A_WORD.match(cluster))
            if not (joins and was_joining):
                word += 1
            pieces.append(Piece(cluster, len(cluster), None if cluster.isspace() else word))
            was_joining = joins
        texts = {"Question": inputs.get("model_input", "")}
        if inputs.get("source"):
            texts["Source"] = inputs["source"]
        return Sheet(texts, "Answer", pieces, language=self.language(inputs))

    def language(self, inputs: Fields) -> str:
        return str(inputs.get("lang", "").lower())

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        field = row.table.find("label", HARD) or "label"
        spans = self.form.read_vote(row, field, row.get(field))
        if spans is None:
            return None
        text, size = inputs[OUTPUT], len(inputs[OUTPUT])
        offsets = Offsets.of(quotes_in(row.get(field)), text, warn=row.warn, misfit=row.fault)
        if not offsets.fit:
            return None
        spans = offsets.moved(spans)
        if fault := next(outside(spans, size), None):
            if not all(0 <= start < min(end, size) for start, end, *_ in spans):
                row.fault("span-outside", "Rows with a span outside the text", fault)
                return None
            row.warn("span-outside", "Rows with a span that was cut at the text's end", fault)
        return self.vote(self.marks({HARD: spans}, size))

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        return [json.dumps(self.form.written_vote(vote[HARD]), ensure_ascii=False)]
