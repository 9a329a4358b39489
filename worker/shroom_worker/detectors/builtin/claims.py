"""Detectors that check each sentence of an output against the source: DAE, FEQA and a tagger."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import regex

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example, Predicted, Scored, Span
from shroom_scoring.kinds.spans.baselines import span_labels
from shroom_worker.detectors.base import Family, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.sentences import Judgement, SentenceDetector, TrainedDetector, parse
from shroom_worker.models.claims import UNSPACED, Claim


class ArcEntailment(TrainedDetector):
    name = "dae"
    title = "Dependency arcs"
    summary = "Marks words whose grammatical links the source doesn't support."
    family = Family.BART_GBP
    method = (
        "An encoder judges whether the source supports each dependency arc of the output. A word "
        "is as suspicious as its worst arc. The method of Goyal and Durrett (2020, 2021), on other "
        "weights than theirs."
    )
    roles = ("head", "child")

    def parts(self, claims: Sequence[Claim], context: Context) -> list[list[tuple[Span, Span]]]:
        from shroom_worker.models.parser import content_arcs

        return [content_arcs(sentence) for sentence in parse(claims, context)]


ASKER, READER = "google/flan-t5-base", "distilbert/distilbert-base-cased-distilled-squad"


def token_f1(first: str, second: str) -> float:
    """Return the F1 of two answers' words, without case, punctuation or articles, as in SQuAD."""
    ours, theirs = _words_of(first), _words_of(second)
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def _words_of(answer: str) -> Counter[str]:
    words = re.sub(r"[^\w\s]", "", answer.lower()).split()
    return Counter(word for word in words if word not in ("a", "an", "the"))


class Feqa(SentenceDetector):
    name = "feqa"
    title = "Questions and answers"
    summary = "Asks about each phrase, and marks it if the source answers otherwise."
    family = Family.BART_GBP
    method = (
        "Writes a question for each named entity and noun phrase of the output, and answers it "
        "from the source. A phrase is suspicious if the two answers share few words. The method of "
        "Durmus, He and Diab (2020), on other weights than theirs."
    )
    needs = Needs.MODEL
    models = (f"{ASKER},{READER}",)
    options = {"passage": ("384", "256", "128")}

    def combine(self, probabilities: list[float]) -> float:
        return fmean(probabilities)

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        from shroom_worker.models.parser import answer_spans
        from shroom_worker.models.questions import Reader, write_questions
        from shroom_worker.models.seq2seq import Seq2Seq

        asker, _, reader = (name.strip() for name in context.model.partition(","))
        spans = [answer_spans(sentence) for sentence in parse(claims, context)]
        phrases = [
            (claim, claim.sentence[start:end])
            for claim, of_claim in zip(claims, spans, strict=True)
            for start, end in of_claim
        ]
        questions = write_questions(
            context.load(Seq2Seq, asker), [(claim.sentence, phrase) for claim, phrase in phrases]
        )
        asked = [(q, claim.source) for q, (claim, _) in zip(questions, phrases, strict=True)]
        tokens = int(context.options["passage"])
        answers = context.load(Reader, reader or READER).answers(asked, tokens, context.count)
        agreements = map(token_f1, (phrase for _, phrase in phrases), answers)
        return [[(start, end, 1 - next(agreements)) for start, end in each] for each in spans]


_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def pieces_of(sentence: str) -> list[Span]:
    """Return the spans to tag: words, or single characters in a script that has no spaces."""
    return [match.span() for match in _PIECE.finditer(sentence)]


class Tagger(TrainedDetector):
    name = "tagger"
    title = "Word tagger"
    summary = "Marks words with an encoder that you have trained on hallucinations."
    family = Family.BART_GBP
    method = (
        "An encoder reads the source and the output, and tags the output's words. It learns from "
        "synthetic hallucinations, or from labelled ones. The method of Zhou et al. (2021), on "
        "other weights than theirs."
    )
    kinds = ("words", "spans")
    roles = ("hallucinated",)

    def parts(self, claims: Sequence[Claim], context: Context) -> list[list[list[Span]]]:
        return [[[piece] for piece in pieces_of(claim.sentence)] for claim in claims]

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[Any]:
        """Keep the judged spans, since only `predict` knows whether words or spans are wanted."""
        return list(scores)

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        if kind.name == "spans":
            pairs = zip(target.examples, target.scores, strict=True)
            rows = [raw and span_labels(each.output, raw["spans"]) for each, raw in pairs]
        else:
            rows = super().finish(target.examples, target.scores, {})
        return super().predict(kind, replace(target, scores=rows), fit, per_task)


DETECTORS = [ArcEntailment(), Feqa(), Tagger()]
