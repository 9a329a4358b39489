"""Marking words as intrinsic or extrinsic hallucinations. A vote has a list of 0 and 1 for each."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from shroom_scoring.files.cells import is_blank, to_bit
from shroom_scoring.files.rows import RowReader
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.schemes import MarkingScheme, Marks, Piece, Sheet, Vote
from shroom_scoring.kinds.words.labels import TYPES, labelled_sentences, labelled_words
from shroom_scoring.problems import listing, quote

_NAMES = ("0", *TYPES, "both")
"""The name of each mark in a table of votes."""

_GUIDELINES = """\
You see an article and a generated summary. Mark the words of the summary that can't be inferred \
from the article.

- **Intrinsic**: the words combine what the article says in a way that doesn't follow from it.
- **Extrinsic**: the words add something that the article doesn't say.

Paraphrases and direct inferences aren't hallucinations. What counts is the article, not what is \
true in the world. Mark as few words as it takes: a wrong name, not its whole sentence.

Sentences in italics are there for context. Skip an item only if you can't judge it.
"""


class WordsScheme(MarkingScheme):
    unit = "word"
    classes = TYPES
    guidelines = _GUIDELINES
    other_vote_fields = tuple(f"{name}_hallucinations" for name in TYPES)
    vote_format = (
        "A label has “0”, “intrinsic”, “extrinsic” or “both” for each word, with spaces or commas "
        "between. Or give two lists of 0 and 1, as “intrinsic_hallucinations” and "
        "“extrinsic_hallucinations”."
    )

    def votes_in(self, gold: Fields) -> dict[str, Vote]:
        return dict(gold.get("votes", {}))

    def marks(self, vote: Vote, size: int) -> Marks:
        marks = np.zeros(size, dtype=np.int8)
        for bit, name in enumerate(TYPES):
            marks |= np.array(vote.get(name, 0), dtype=np.int8) << bit
        return marks

    def vote(self, marks: Marks) -> Vote:
        return {name: (marks >> bit & 1).tolist() for bit, name in enumerate(TYPES)}

    def units(self, inputs: Fields) -> list[str]:
        return [f"{inputs['candidate'][start:end]} " for start, end in labelled_words(inputs) or ()]

    def gold(self, votes: Mapping[str, Vote], size: int) -> Fields:
        """Build the gold by majority. A marked word gets the type with more votes, or both."""
        marks = np.array([self.marks(vote, size) for vote in votes.values()])
        is_marked = 2 * np.count_nonzero(marks, axis=0) > len(votes)
        counts = np.array([(marks >> bit & 1).sum(axis=0) for bit in range(len(TYPES))])
        winners = (is_marked & (counts == counts.max(axis=0))).astype(int).tolist()
        return {**dict(zip(TYPES, winners, strict=True)), "votes": dict(votes)}

    def sentences(self, inputs: Fields) -> list[Fields]:
        return [inputs | {"sentence": sentence} for sentence in labelled_sentences(inputs)]

    def sheet(self, inputs: Fields, *, sides: bool) -> Sheet:
        text, pieces, position = inputs["candidate"], [], 0
        for number, (start, end) in enumerate(labelled_words(inputs) or ()):
            pieces += [Piece(text[position:start]), Piece(text[start:end], 1, number)]
            position = end
        output = [piece for piece in (*pieces, Piece(text[position:])) if piece.text]
        return Sheet({"Article": inputs["article"]}, "Summary", output)

    def read_vote(self, row: RowReader, inputs: Fields) -> Vote | None:
        size = len(self.units(inputs))
        if not is_blank(row.get("label")):
            marks = _read_list(row, "label", _to_mark, size)
            return None if marks is None else self.vote(np.array(marks, dtype=np.int8))
        lists = [_read_list(row, field, to_bit, size) for field in self.other_vote_fields]
        vote = {name: bits for name, bits in zip(TYPES, lists, strict=True) if bits is not None}
        return vote if len(vote) == len(TYPES) else None

    def vote_cells(self, vote: Vote, size: int) -> list[str]:
        return [" ".join(_NAMES[mark] for mark in self.marks(vote, size))]


def _to_mark(name: str) -> int | None:
    return _NAMES.index(name) if name in _NAMES else None


def _read_list(
    row: RowReader, field: str, read: Callable[[str], int | None], size: int
) -> list[int] | None:
    """Read a value for each word, from one list or from a list for each sentence."""
    entries = re.findall(r"[\w.-]+", str(row.get(field, default="")).casefold())
    values = [int(value) for entry in entries if (value := read(entry)) is not None]
    if len(values) < len(entries):
        allowed = "0 and 1" if read is to_bit else listing(_NAMES)
        culprit = next(entry for entry in entries if read(entry) is None)
        row.fault("bad-vote", f'Rows whose "{field}" has anything but {allowed}', quote(culprit))
    elif len(values) != size:
        text = f'Rows whose "{field}" doesn\'t have one entry for each word'
        row.fault("bad-vote", text, f"expected {size}, found {len(values)}")
    else:
        return values
    return None
