"""The synthetic examples of `tagger`: faithful sentences that a denoiser has partly rewritten."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from nltk.metrics.distance import edit_distance_align

from shroom_worker.detectors.builtin.tagger import pieces_of
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.denoising import Denoiser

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
