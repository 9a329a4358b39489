"""A token classifier that tags the hallucinated words of an output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import regex

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.examples import Example, Predicted, Scored, Span
from shroom_scoring.kinds.spans.labels import span_labels
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.sentences import TrainedDetector
from shroom_worker.models.claims import UNSPACED, Claim

_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def pieces_of(sentence: str) -> list[Span]:
    """Return the spans to tag: words, or single characters in a script that has no spaces."""
    return [match.span() for match in _PIECE.finditer(sentence)]


class Tagger(TrainedDetector):
    name = "tagger"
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


DETECTORS = [Tagger()]
