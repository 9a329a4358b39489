"""A sentence to check against its source, and the passage of a long source that bears on it."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from shroom_scoring.kinds.baselines import Span

PREMISE_SENTENCES = 3
DOCUMENT_BYTES = 1_000
"""The size in UTF-8 above which a text is a document. It is about 170 words of English.

Bytes follow a model's tokens across scripts more closely than words or characters do.
"""
_PIECE_CHARACTERS = 200

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that put no spaces between words, for a character class of `regex`."""

_SENTENCE = re.compile(
    r"""\S.*?(?:
        (?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMrs)[.!?؟।]['"’”)]*(?=\s)  # not after an initial or a title
        | [。！？] | (?=\s*$)
    )""",
    re.VERBOSE | re.MULTILINE,
)


@dataclass(frozen=True)
class Claim:
    """A sentence of an output, with the texts that should support it."""

    sentence: str
    source: str
    parts: Sequence[Sequence[Span]] = ()
    """The things to judge, as spans of the sentence: a word has one, and an arc has two."""
    reference: str = ""
    """A correct output, if there is one."""

    def as_pair(self, sentences: int = PREMISE_SENTENCES) -> tuple[str, str]:
        """Return the source's sentences that cover it best as a premise, and it as a hypothesis."""
        premise = passage_about(self.sentence, self.source, sentences, lambda each: [1] * len(each))
        return premise, self.sentence


@dataclass(frozen=True)
class LabelledClaim:
    """A claim to learn from."""

    claim: Claim
    labels: Sequence[bool]
    """Whether each of its parts is hallucinated."""


def sentence_spans(text: str) -> list[Span]:
    """Return the spans of a text's sentences, which end at a closing mark or at a line's end."""
    return [match.span() for match in _SENTENCE.finditer(text)]


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def is_document(text: str) -> bool:
    return len(text.encode()) > DOCUMENT_BYTES


def _excerpts(source: str) -> list[str]:
    """Return a source's sentences. A long text with no closing marks is divided into pieces."""
    return [
        piece
        for each in sentences_of(source)
        for piece in (textwrap.wrap(each, _PIECE_CHARACTERS) if is_document(each) else [each])
    ]


def passage_about(
    topic: str, source: str, room: int, sizes_of: Callable[[list[str]], Sequence[int]]
) -> str:
    """Return the source, or those of its sentences that best cover `topic` within `room` tokens.

    Cutting a long source at its end would make all that comes from its later part look made up.
    """
    sentences = _excerpts(source)
    sizes = sizes_of(sentences) if sentences else []
    if sum(sizes) <= room:
        return source
    uncovered = _terms(topic)
    shared = {index: _terms(sentence) & uncovered for index, sentence in enumerate(sentences)}
    chosen = []
    while shared:
        best = max(shared, key=lambda index: (len(shared[index] & uncovered), len(shared[index])))
        chosen.append(best)
        uncovered -= shared.pop(best)
        room -= sizes[best]
        shared = {index: terms for index, terms in shared.items() if sizes[index] <= room}
    return " ".join(sentences[index] for index in sorted(chosen))


def _terms(text: str) -> set[object]:
    """Return a text's words in lower case, and its pairs of neighbouring words.

    In a script without spaces, each character counts as a word.
    """
    words = re.findall(r"\w+", regex.sub(f"[{UNSPACED}]", r" \g<0> ", text.lower()))
    return {*words, *pairwise(words)}
