"""Fitted detectors for spans and words, which work in any language.

`span-features` needs no neural model. `span-probe` adds a frozen encoder, and the logits of the
model that made the output.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from shroom_scoring.kinds.analysis import Numbers
from shroom_scoring.kinds.baselines import Example, Span
from shroom_worker.detectors.base import Family, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.fitted_pieces import FittedPieceDetector, Lesson, regress
from shroom_worker.detectors.sentences import claims_of
from shroom_worker.models.claims import UNSPACED, sentence_spans

_PIECE = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]+|[^\w\s]+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_STEM = 4
"""How many of a word's first letters stand in for its stem."""
_SHARED = 8
"""How many of a piece's first features its neighbours see too."""


class SpanFeatures(FittedPieceDetector):
    name = "span-features"
    title = "Word features"
    summary = "Learns where errors tend to be, from each word's form and place."
    family = Family.STRONGEST
    is_recommended = True
    method = (
        "Gradient boosting predicts each word's share of votes from its overlap with the question "
        "or source, its digits, capitals, position and repetition, and the same for its "
        "neighbours. It has no neural model and checks no fact: it learns where errors tend to be."
    )

    def lacks(self, example: Example) -> str:
        """Refuse only an empty output. Most features need no source or question to compare with."""
        return "" if example.words else "the output is empty"

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        scores = []
        for example in examples:
            pieces = [
                match.span()
                for start, end in example.words
                for match in _PIECE.finditer(example.output, start, end)
            ]
            scores.append({"pieces": pieces, "features": _features(example, pieces)})
        return scores

    def table(self, features: Numbers) -> Numbers:
        """Add the neighbours' features, and their means nearby, so far and in the whole output."""
        size, shared = len(features), features[:, :_SHARED]
        places = np.arange(size)
        edged = np.pad(shared, ((2, 2), (0, 0)), constant_values=-1)
        neighbours = [edged[places + 2 + step] for step in (-2, -1, 1, 2)]
        totals = np.pad(shared.cumsum(axis=0), ((1, 0), (0, 0)))
        starts, ends = (places - 4).clip(min=0), (places + 5).clip(max=size)
        nearby = (totals[ends] - totals[starts]) / (ends - starts)[:, None]
        overall = np.broadcast_to(shared.mean(axis=0), shared.shape)
        return np.hstack([features, *neighbours, nearby, totals[:-1], overall])


def _trigrams(word: str) -> set[str]:
    edged = f" {word} "
    return {edged[start : start + 3] for start in range(len(word))}


def _features(example: Example, pieces: Sequence[Span]) -> list[list[float]]:
    """Return the features of each piece. The first `_SHARED` describe the piece alone."""
    given = _PIECE.findall(example.reference.casefold())
    known, known_pairs = set(given), set(pairwise(given))
    stems = {word[:_STEM] for word in known}
    trigrams = {trigram for word in known for trigram in _trigrams(word)}
    sentence_starts = [start for start, _ in sentence_spans(example.output)]
    texts = [example.output[start:end] for start, end in pieces]
    in_all = Counter(text.casefold() for text in texts)
    seen: Counter[object] = Counter()
    rows, previous, since_known, in_sentence, last_sentence = [], "", 0, 0, 0
    for place, (text, (start, end)) in enumerate(zip(texts, pieces, strict=True)):
        word, sentence = text.casefold(), bisect_right(sentence_starts, start)
        in_sentence = in_sentence + 1 if sentence == last_sentence else 0
        is_new = word[:_STEM] not in stems
        since_known = since_known + 1 if is_new else 0
        has_digit = any(letter.isdigit() for letter in text)
        is_name = text[0].isupper() and in_sentence > 0
        row = [
            len(_trigrams(word) & trigrams) / len(_trigrams(word)),
            is_new,
            is_new and has_digit,
            is_new and is_name,
            not text[0].isalnum(),
            len(text),
            seen[word] > 0,
            (previous, word) in known_pairs,
            word in known,
            has_digit,
            text[0].isupper(),
            text.isascii(),
            bool(_UNSPACED.match(text)),
            example.output[end : end + 1].isspace(),
            in_all[word],
            seen[previous, word],
            since_known,
            in_sentence,
            sentence,
            len(sentence_starts) - sentence,
            example.output.count("\n", 0, start),
            place,
            len(pieces) - place,
            place / len(pieces),
            len(pieces),
            len(given),
        ]
        rows.append([round(float(value), 3) for value in row])
        seen.update([word, (previous, word)])
        previous, last_sentence = word, sentence
    return rows


_NO_TEXT = re.compile(r"^<.+>$|[\s▁ĠĊ]")
"""A special token, or a space or line break as tokenizers spell them."""
_ONE_BYTE = re.compile(r"<0x[2-9A-F][0-9A-F]>")


def logit_features(example: Example, pieces: Sequence[Span]) -> Numbers:
    """Return the first, lowest and mean logit of each piece's tokens, or zeros without logits.

    Models' logits have very different scales, so they are standardized within the output.
    """
    logits = np.array(example.logits[: len(example.tokens)], dtype=float)
    places = np.cumsum([0, *(len(letter.strip().encode()) for letter in example.output)])
    sizes = _sizes(example.tokens, places[-1])
    if not (len(logits) and logits.std() and sizes.any()):
        return np.zeros((len(pieces), 3))
    logits = (logits - logits.mean()) / logits.std()
    # The tokens are stretched over the output, since they often don't spell it exactly.
    ends = sizes.cumsum() * places[-1] / sizes.sum()
    by_byte = logits[np.searchsorted(ends, np.arange(places[-1]) + 0.5).clip(max=len(logits) - 1)]
    of_pieces = [by_byte[places[start] : places[end]] for start, end in pieces]
    return np.array([[each[0], each.min(), each.mean()] for each in of_pieces])


def _sizes(tokens: Sequence[str], in_all: int) -> Numbers:
    """Return how many bytes other than spaces each token stands for.

    Some tokenizers write each byte as a character, and others write the text itself. The reading
    that comes nearer to the output's own size is taken.
    """
    texts = [_NO_TEXT.sub("", _ONE_BYTE.sub("?", token)) for token in tokens]
    readings = [len(text) for text in texts], [len(text.encode()) for text in texts]
    return np.array(min(readings, key=lambda sizes: abs(sum(sizes) - in_all)), dtype=float)


# These and `mark_above` were chosen by cross-validation on Mu-SHROOM's val.
_PENALTY = 2_000
_PROBES_WEIGHT = 0.65

_ZERO, _LEVELS, _STEPS = ord("?"), 28, 4
"""A vector's number travels as one character. This is the character for 0, how many there are on
either side of it, and how many of them make up the vector's root mean square."""


class SpanProbe(SpanFeatures):
    name = "span-probe"
    title = "Fitted encoder"
    summary = "Learns which words to mark from a multilingual encoder's vectors."
    family = Family.STRONGEST
    is_recommended = True
    version = "2"
    method = (
        "A frozen multilingual encoder reads each sentence with the question or source. Ridge "
        "regression predicts each word's share of votes from its vector. That is averaged with "
        "span-features, which here also sees the generating model's logits where the data has them."
    )
    needs = Needs.MODEL
    models = (
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    )
    learner = "ridge+boosting"
    mark_above = 0.4
    # Chunks are small, since each example's score holds tens of thousands of numbers.
    chunk_size = 64

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        from shroom_worker.models.pairs import FrozenEncoder

        scores = super().score(examples, context)
        sentences = [
            _sentences(example, raw["pieces"])
            for example, raw in zip(examples, scores, strict=True)
        ]
        pairs, pieces = zip(*(each for of_one in sentences for each in of_one), strict=True)
        found = iter(context.load(FrozenEncoder).vectors(pairs, pieces, context.count))
        for example, raw, of_one in zip(examples, scores, sentences, strict=True):
            vectors = np.concatenate([next(found) for _ in of_one], dtype=float)
            sizes = np.sqrt((vectors**2).mean(axis=1, keepdims=True))
            features = np.hstack([raw["features"], logit_features(example, raw["pieces"]), sizes])
            raw["features"] = features.round(4).tolist()
            raw["vectors"] = _as_text(vectors / sizes.clip(min=1e-6))
        return scores

    def fit_and_predict(self, lessons: Sequence[Lesson], wanted: Sequence[Any]) -> Numbers:
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        def fit(table: Numbers, shares: Numbers, weights: Numbers) -> Any:
            probe = make_pipeline(StandardScaler(), Ridge(_PENALTY))
            return probe.fit(table, shares, ridge__sample_weight=weights)

        probed = regress(fit, _vectors_in, lessons, wanted)
        boosted = super().fit_and_predict(lessons, wanted)
        return _PROBES_WEIGHT * probed + (1 - _PROBES_WEIGHT) * boosted


def _sentences(
    example: Example, pieces: Sequence[Span]
) -> list[tuple[tuple[str, str], list[Span]]]:
    """Return each sentence as a premise and a hypothesis, with the pieces that start in it."""
    claims, starts = claims_of(example), [start for start, _ in pieces]
    bounds = [0, *(bisect_left(starts, offset) for offset, _ in claims[1:]), len(pieces)]
    return [
        (claim.as_pair(), [(start - offset, end - offset) for start, end in pieces[first:last]])
        for (offset, claim), (first, last) in zip(claims, pairwise(bounds), strict=True)
    ]


def _as_text(vectors: Numbers) -> str:
    """Return vectors as a text, which is an eighth of the size of a JSON list of their numbers."""
    levels = (vectors * _STEPS).round().clip(-_LEVELS, _LEVELS)
    return bytes((levels + _ZERO).astype(np.uint8)).decode()


def _vectors_in(raw: Any) -> Any:
    levels = np.frombuffer(raw["vectors"].encode(), dtype=np.uint8)
    return levels.reshape(len(raw["pieces"]), -1).astype(np.float32) - _ZERO


DETECTORS = [SpanFeatures(), SpanProbe()]
