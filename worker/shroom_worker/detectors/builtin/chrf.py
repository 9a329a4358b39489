"""A detector that measures the overlap of character n-grams with the reference."""

from collections.abc import Sequence

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Context


class Chrf(Detector):
    name = "chrf"
    method = (
        "sacrebleu's sentence-level chrF2 between the output and its reference. Little overlap is "
        "suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    suspicious = "low"
    chunk_size = 1_000

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from sacrebleu.metrics.chrf import CHRF

        metric = CHRF()
        return [metric.sentence_score(each.output, [each.reference]).score for each in examples]


DETECTORS = [Chrf()]
