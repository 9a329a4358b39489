"""Detectors that use a model for natural language inference, on whole outputs or on words."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shroom_scoring.kinds.analysis import Numbers
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example, Predicted, Scored, word_spans
from shroom_scoring.kinds.outputs.folds import (
    Sample,
    check_enough,
    cross_fit,
    prediction_rows,
    squashed,
)
from shroom_worker.detectors.base import Detector, Family, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.evidence import EVIDENCE_OPTIONS, mean_over_parts
from shroom_worker.detectors.sentences import Judgement, SentenceDetector
from shroom_worker.models.claims import Claim


class Entailment(Detector):
    name = "nli"
    title = "Entailment"
    summary = "Flags outputs that don't follow from their reference, however long that is."
    family = Family.STRONGEST
    is_recommended = True
    version = "2"
    method = (
        "An inference model's probability that the reference entails the output. If the reference "
        "is a document, it is the mean over the output's sentences, each judged against the "
        "document's sentences that cover it best."
    )
    needs = Needs.MODEL
    models = ("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",)
    options = EVIDENCE_OPTIONS
    suspicious = "low"

    def pair(self, example: Example) -> tuple[str, str]:
        """Return the premise and the hypothesis."""
        return example.reference, example.output

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.pairs import EntailmentModel

        def entailment(parts: list[Example]) -> list[float]:
            pairs = [self.pair(part) for part in parts]
            return context.load(EntailmentModel).entailment(pairs, context.count)

        return mean_over_parts(examples, context.options, entailment)


class ReverseEntailment(Entailment):
    name = "nli-reverse"
    title = "Reverse entailment"
    summary = "Flags outputs that leave out what their reference says."
    family = Family.STRONGEST
    is_recommended = False
    method = (
        "An inference model's probability that the output entails the reference. It notices what "
        "the output leaves out, and so adds to nli in an ensemble."
    )

    def pair(self, example: Example) -> tuple[str, str]:
        return example.output, example.reference


_PENALTIES = np.logspace(1, 5, 17)


class EntailmentProbe(Detector):
    name = "nli-probe"
    title = "Fitted entailment"
    summary = "Learns your task's labels from an entailment model's inner vectors."
    family = Family.STRONGEST
    is_recommended = True
    version = "2"
    method = (
        "An inference model reads the reference and the output. Ridge regression predicts the "
        "share of votes from its logits, two of its inner vectors and the NLG task. The penalty "
        "is chosen by leave-one-out cross-validation on the fit splits. A document is read as by "
        "nli, and its sentences' vectors are averaged."
    )
    needs = Needs.MODEL
    models = (
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    )
    options = EVIDENCE_OPTIONS
    needs_fit = True
    fits_on_all_tracks = True
    # Chunks are small, since each example's score holds a few thousand numbers.
    chunk_size = 64

    def score(self, examples: Sequence[Example], context: Context) -> list[list[float]]:
        from shroom_worker.models.pairs import EntailmentModel

        def features(parts: list[Example]) -> list[list[float]]:
            pairs = [(part.reference, part.output) for part in parts]
            return context.load(EntailmentModel).features(pairs, context.count)

        means = mean_over_parts(examples, context.options, features)
        # Four decimals keep the JSON that a worker sends small.
        return [[round(value, 4) for value in mean] for mean in means]

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import RidgeCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        assert fit is not None
        tasks = np.unique([example.task for example in fit.examples])
        missing = [np.nan] * max(len(score or ()) for score in fit.scores)

        def vectors(scored: Scored) -> Numbers:
            return np.array([score or missing for score in scored.scores], dtype=float)

        def features(sample: Sample) -> Numbers:
            return np.column_stack([sample.values, sample.tasks[:, None] == tasks])

        def fit_and_predict(known: Sample, wanted: Sample) -> Numbers:
            check_enough(known)
            probe = make_pipeline(
                SimpleImputer(keep_empty_features=True), StandardScaler(), RidgeCV(_PENALTIES)
            )
            return squashed(probe.fit(features(known), known.shares).predict(features(wanted)))

        probabilities, notes = cross_fit(target, fit, vectors, fit_and_predict)
        rows = prediction_rows(probabilities, probabilities.tolist())
        return Predicted(rows, {"learner": "ridge"}, notes)


_FOR_ANY_WORD = 0.2
"""The part of its sentence's doubt that a word gets even if it is copied from the premise."""


class WordEntailment(SentenceDetector):
    name = "nli-words"
    title = "Entailment by word"
    summary = "Marks the new words of sentences that don't follow from the source."
    family = Family.STRONGEST
    is_recommended = True
    method = (
        "An inference model judges each sentence against the three source sentences that cover it "
        "best. A word gets the probability that its sentence isn't entailed, weighted by how new "
        "it and its neighbours are. It finds few errors that are made of the source's own words."
    )
    needs = Needs.MODEL
    models = Entailment.models
    is_always_proxy = False

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        from shroom_worker.models.pairs import EntailmentModel

        pairs = [claim.as_pair() for claim in claims]
        entailments = context.load(EntailmentModel).entailment(pairs, context.count)
        return [
            judged_words(claim, premise, 1 - entailment)
            for claim, (premise, _), entailment in zip(claims, pairs, entailments, strict=True)
        ]


def judged_words(claim: Claim, premise: str, doubt: float) -> list[Judgement]:
    """Return each word of a claim with its part of the doubt, which grows with its novelty."""
    spans = word_spans(claim.sentence)
    in_source, in_premise = _stems(claim.source), _stems(premise)
    novelties = []
    for start, end in spans:
        stems = _stems(claim.sentence[start:end])
        if stems <= in_premise:
            novelties.append(0.0)
        else:
            novelties.append(0.5 if stems <= in_source else 1.0)
    smoothed = np.convolve([0, *novelties, 0], [0.25, 0.5, 0.25], mode="valid")
    return [
        (start, end, doubt * (_FOR_ANY_WORD + (1 - _FOR_ANY_WORD) * float(novelty)))
        for (start, end), novelty in zip(spans, smoothed, strict=True)
    ]


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in re.findall(r"\w+", text.lower())}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    from nltk.stem import PorterStemmer

    return str(PorterStemmer().stem(word))


DETECTORS = [Entailment(), ReverseEntailment(), EntailmentProbe(), WordEntailment()]
