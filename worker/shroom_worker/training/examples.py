"""The sentences that `dae` and `tagger` learn from, and their synthetic hallucinations.

For `dae`, one fact of a sentence is changed. For `tagger`, a denoiser rewrites part of it.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from nltk.metrics.distance import edit_distance_align

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.baselines import Example, Span
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.spans.labels import HARD
from shroom_scoring.kinds.words.labels import either_type
from shroom_worker.detectors.builtin.claims import pieces_of
from shroom_worker.detectors.sentences import claims_of
from shroom_worker.models.claims import Claim, LabelledClaim, sentences_of
from shroom_worker.models.denoiser import Denoiser
from shroom_worker.models.parser import content_arcs, load_parser, span_of
from shroom_worker.runs.outcomes import examples_of

FEWEST_WORDS, MOST_WORDS = 5, 50


def faithful_claims(examples: Sequence[Example]) -> list[Claim]:
    """Return the sentences that are known to be faithful: the sources' own, and the references'."""
    claims = dict.fromkeys(
        Claim(sentence, example.reference)
        for example in examples
        for text in (example.reference, example.target)
        for sentence in sentences_of(text)
    )
    return [each for each in claims if FEWEST_WORDS <= len(pieces_of(each.sentence)) <= MOST_WORDS]


def labelled_claims(dataset: Dataset) -> list[LabelledClaim]:
    """Return the sentences of a split's outputs, with the gold's label for each of their words."""
    labelled = []
    for example, item in zip(examples_of(dataset), dataset.items, strict=True):
        marked = _marked_spans(example, item.gold or {})
        for offset, claim in claims_of(example):
            pieces = pieces_of(claim.sentence)
            labels = [
                any(first < offset + end and last > offset + start for first, last, *_ in marked)
                for start, end in pieces
            ]
            with_parts = replace(claim, parts=[[piece] for piece in pieces])
            labelled.append(LabelledClaim(with_parts, labels))
    return labelled


def _marked_spans(example: Example, gold: Fields) -> Sequence[Span]:
    """Return the hallucinated spans of an output, from the gold of spans or of words."""
    if HARD in gold:
        return list(gold[HARD])
    return [word for word, label in zip(example.words, either_type(gold), strict=True) if label]


UNCHANGED_SHARE = 0.25

_PRONOUNS = (
    ("i", "you", "he", "she", "we", "they"),
    ("me", "him", "us", "them"),
    ("my", "your", "his", "her", "its", "our", "their"),
    ("myself", "himself", "herself", "itself", "ourselves", "themselves"),
)
_NUMBERS = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}

Change = tuple[int, int, str]
"""The start and the end of a span, and the text that replaces it."""


def changed_claims(claims: Sequence[Claim], chance: random.Random) -> list[LabelledClaim]:
    """Change most of the sentences, and label as hallucinated the arcs that each change made.

    An entity or a number is swapped for one of its type from another of these sentences.
    """
    parser = load_parser()
    originals = list(parser.pipe(claim.sentence for claim in claims))
    entities: dict[str, list[str]] = {}
    for entity in (entity for sentence in originals for entity in sentence.ents):
        entities.setdefault(entity.label_, []).append(entity.text)
    changes = [_pick_change(sentence, entities, chance) for sentence in originals]
    texts = [
        claim.sentence[:start] + text + claim.sentence[end:]
        for claim, (start, end, text) in zip(claims, changes, strict=True)
    ]
    labelled = []
    for claim, original, (start, _, text), changed in zip(
        claims, originals, changes, parser.pipe(texts), strict=True
    ):
        known = {_words_of(arc, claim.sentence) for arc in content_arcs(original)}
        arcs = content_arcs(changed)
        labels = [
            _touches(arc, start, start + len(text)) and _words_of(arc, changed.text) not in known
            for arc in arcs
        ]
        labelled.append(LabelledClaim(replace(claim, sentence=changed.text, parts=arcs), labels))
    return labelled


def _words_of(arc: Sequence[Span], sentence: str) -> tuple[str, ...]:
    return tuple(sentence[start:end].lower() for start, end in arc)


def _touches(arc: Sequence[Span], first: int, last: int) -> bool:
    return any(start < last and end > first for start, end in arc)


def _pick_change(sentence: Any, entities: dict[str, list[str]], chance: random.Random) -> Change:
    """Return one change of a parsed sentence, with each possible sort of change as likely."""
    names: list[Change] = []
    numbers: list[Change] = []
    for entity in sentence.ents:
        other = chance.choice(entities[entity.label_])
        if other.lower() not in sentence.text.lower():
            swaps = numbers if entity.label_ in _NUMBERS else names
            swaps.append((entity.start_char, entity.end_char, other))
    sorts = [names, numbers, _pronoun_swaps(sentence, chance), _negations(sentence)]
    possible = [changes for changes in sorts if changes]
    if not possible or chance.random() < UNCHANGED_SHARE:
        return 0, 0, ""
    return chance.choice(chance.choice(possible))


def _pronoun_swaps(sentence: Any, chance: random.Random) -> list[Change]:
    swaps = []
    for token in sentence:
        for group in _PRONOUNS:
            if token.lower_ in group and token.pos_ == "PRON":
                other = chance.choice([word for word in group if word != token.lower_])
                start, end = span_of(token)
                is_capital = start == 0 or other == "i"
                swaps.append((start, end, other.capitalize() if is_capital else other))
    return swaps


def _negations(sentence: Any) -> list[Change]:
    """Return the places to add "not": after each finite auxiliary, if the sentence has none."""
    if any(token.dep_ == "neg" for token in sentence):
        return []
    ends = [
        span_of(token)[1]
        for token in sentence
        if token.pos_ == "AUX" and token.tag_ in ("MD", "VBD", "VBP", "VBZ")
    ]
    return [(end, end, " not") for end in ends]


MOST_MASKED, MOST_REPLACED, INSERTED = 0.6, 0.3, 0.2

_CORE = re.compile(r"\w(?:.*\w)?")
"""A word without the punctuation around it."""


def rewritten_claims(
    claims: Sequence[Claim], denoiser: Denoiser, chance: random.Random
) -> list[LabelledClaim]:
    """Noise the sentences and fill them in, without their sources, and label what is new in them.

    Each faithful sentence becomes the reference of its rewritten one.
    """
    vocabulary = [word for claim in claims for word in re.findall(r"\w+", claim.sentence)]
    noisy = [noised(claim.sentence, denoiser.mask, vocabulary, chance) for claim in claims]
    labelled = []
    for claim, filled in zip(claims, denoiser.fill(noisy, chance.getrandbits(32)), strict=True):
        sentence = " ".join(filled.split())
        parts = [[piece] for piece in pieces_of(sentence)]
        rewritten = replace(claim, sentence=sentence, parts=parts, reference=claim.sentence)
        labelled.append(LabelledClaim(rewritten, new_pieces(claim.sentence, sentence)))
    return labelled


def noised(sentence: str, mask: str, vocabulary: Sequence[str], chance: random.Random) -> str:
    """Mask some words, replace others by random ones, and insert masks between them."""
    masked, replaced = chance.uniform(0, MOST_MASKED), chance.uniform(0, MOST_REPLACED)
    written, position = [], 0
    for start, end in pieces_of(sentence):
        space, word = sentence[position:start], sentence[start:end]
        position = end
        if start and chance.random() < INSERTED:
            written += [space, mask]
        draw = chance.random()
        if draw < masked + replaced and (core := _CORE.search(word)):
            other = mask if draw < masked else chance.choice(vocabulary)
            word = word[: core.start()] + other + word[core.end() :]
        written += [space, word]
    return "".join(written)


def new_pieces(original: str, rewritten: str) -> list[bool]:
    """Return whether an alignment by edit distance substitutes or inserts each rewritten word."""
    old, new = (
        [text[start:end].lower() for start, end in pieces_of(text)]
        for text in (original, rewritten)
    )
    # A substitution costs as much as a deletion and an insertion, so as many words match as can.
    path = edit_distance_align(old, new, substitution_cost=2)
    kept = {j for (i, j), after in pairwise(path) if after == (i + 1, j + 1) and old[i] == new[j]}
    return [position not in kept for position in range(len(new))]
