"""The examples of `dae`: sentences of the sources, as they are or with one fact changed."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shroom_scoring.kinds.examples import Span
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.parsing import content_arcs, load_parser, span_of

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
