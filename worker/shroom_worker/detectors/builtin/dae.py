"""Dependency arc entailment, which asks whether the source supports each arc of a sentence."""

from collections.abc import Sequence

from shroom_scoring.kinds.examples import Span
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.sentences import TrainedDetector, parse
from shroom_worker.models.claims import Claim


class ArcEntailment(TrainedDetector):
    name = "dae"
    method = (
        "An encoder judges whether the source supports each dependency arc of the output. A word "
        "is as suspicious as its worst arc. The method of Goyal and Durrett (2020, 2021), on other "
        "weights than theirs."
    )
    roles = ("head", "child")

    def parts(self, claims: Sequence[Claim], context: Context) -> list[list[tuple[Span, Span]]]:
        from shroom_worker.models.parsing import content_arcs

        return [content_arcs(sentence) for sentence in parse(claims, context)]


DETECTORS = [ArcEntailment()]
