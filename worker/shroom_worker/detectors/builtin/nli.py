"""Two detectors that ask an inference model whether one text entails the other."""

from collections.abc import Sequence

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context


class Entailment(Detector):
    name = "nli"
    method = "An inference model's probability that the reference entails the output."
    needs = Needs.MODEL
    models = ("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",)
    suspicious = "low"

    def pair(self, example: Example) -> tuple[str, str]:
        """Return the premise and the hypothesis."""
        return example.reference, example.output

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.entailment import EntailmentModel

        pairs = [self.pair(example) for example in examples]
        return context.load(EntailmentModel).entailment(pairs, context.count)


class ReverseEntailment(Entailment):
    name = "nli-reverse"
    method = (
        "An inference model's probability that the output entails the reference. It notices what "
        "the output leaves out, and so adds to nli in an ensemble."
    )

    def pair(self, example: Example) -> tuple[str, str]:
        return example.output, example.reference


DETECTORS = [Entailment(), ReverseEntailment()]
