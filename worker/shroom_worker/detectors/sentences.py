"""The bases of the detectors that judge spans of an output, one sentence at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from shroom_scoring.kinds.baselines import Example, Span
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.models.claims import Claim, sentence_spans
from shroom_worker.models.records import TrainingRecord, source_digest

Judgement = tuple[int, int, float]
"""The start and the end of a span, and the probability that it is hallucinated."""


def claims_of(example: Example) -> list[tuple[int, Claim]]:
    """Return each sentence that is judged, with its offset in the output."""
    if example.sentences:
        ends = zip(example.sentences, accumulate(example.sentences), strict=True)
        words = example.words
        spans: list[Span] = [
            (words[end - size][0], words[end - 1][1]) for size, end in ends if size
        ]
    else:
        spans = sentence_spans(example.output)
    return [
        (start, Claim(example.output[start:end], example.reference, reference=example.target))
        for start, end in spans
    ]


def parse(claims: Sequence[Claim], context: Context) -> list[Any]:
    """Return the claims' sentences as spaCy parses them, and note the parser's version."""
    from shroom_worker.models.parser import load_parser

    parser = load_parser()
    context.revisions[f"{parser.meta['lang']}_{parser.meta['name']}"] = parser.meta["version"]
    return list(parser.pipe(claim.sentence for claim in claims))


class SentenceDetector(Detector):
    """A detector whose raw score is a list of judged spans, from which each word gets its own."""

    version = "2"
    kinds: tuple[str, ...] = ("words",)
    is_always_proxy = True
    chunk_size = 32

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        """Return the judged spans of each claim's sentence."""
        raise NotImplementedError

    def combine(self, probabilities: list[float]) -> float:
        """Return a word's probability, from those of the spans that it touches."""
        return max(probabilities)

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        placed = [claims_of(example) for example in examples]
        judged = iter(self.judge([claim for each in placed for _, claim in each], context))
        scores = []
        for claims in placed:
            spans = []
            for offset, _ in claims:
                spans += [(offset + start, offset + end, p) for start, end, p in next(judged)]
            scores.append({"spans": spans})
        return scores

    def word_probabilities(self, example: Example, raw: Mapping[str, Any]) -> list[float | None]:
        """Return each word's probability, or None for a word in none of the judged spans."""
        results = []
        for first, last in example.words:
            touching = [p for start, end, p in raw["spans"] if start < last and end > first]
            results.append(self.combine(touching) if touching else None)
        return results

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[Any]:
        finished: list[Any] = []
        for example, raw in zip(examples, scores, strict=True):
            if raw is None:
                finished.append(None)
            else:
                probabilities = [p or 0.0 for p in self.word_probabilities(example, raw)]
                finished.append({"word_probs": probabilities})
        return finished


class TrainedDetector(SentenceDetector):
    """A detector whose model `shroom baseline train` made. It judges the parts of each sentence."""

    needs = Needs.TRAINING
    roles: tuple[str, ...]
    """What each span of a part is."""

    def parts(
        self, claims: Sequence[Claim], context: Context
    ) -> Sequence[Sequence[Sequence[Span]]]:
        """Return the parts to judge in each claim's sentence."""
        raise NotImplementedError

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        from shroom_worker.models.classifier import Classifier

        model = context.load(Classifier)
        if model.record.baseline != self.name:
            text = f"{model.name} is a model for the baseline {model.record.baseline}."
            raise refusal("wrong-model", text)
        usable = self._usable(claims, model.record, context)
        judged: list[list[Judgement]] = [[] for _ in claims]
        results = model.probabilities(list(usable.values()), context.count)
        for (index, claim), probabilities in zip(usable.items(), results, strict=True):
            for part, probability in zip(claim.parts, probabilities, strict=True):
                if probability is not None:
                    judged[index] += [(start, end, probability) for start, end in part]
        return judged

    def _usable(
        self, claims: Sequence[Claim], record: TrainingRecord, context: Context
    ) -> dict[int, Claim]:
        """Return the claims that the model may judge, by position, with their parts filled in."""
        trained_on = set(record.sources)
        usable = {}
        for index, parts in enumerate(self.parts(claims, context)):
            claim = claims[index]
            if source_digest(claim.source) in trained_on:
                context.count("Sentences left unmarked, as the model was trained on their source")
            elif parts:
                if record.uses_reference and not claim.reference:
                    context.count("Sentences without the reference that the model was trained for")
                reference = claim.reference if record.uses_reference else ""
                usable[index] = replace(claim, parts=parts, reference=reference)
        return usable
