"""Two detectors that take COMET's estimate of a translation's quality."""

from collections.abc import Sequence

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context


class Comet(Detector):
    name = "comet"
    method = (
        "COMET's estimate of the output's quality, from the source, the output and the target. "
        "Low quality is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    needs = Needs.MODEL
    models: tuple[str, ...] = ("Unbabel/wmt22-comet-da", "Unbabel/wmt20-comet-da")
    suspicious = "low"
    chunk_size = 128

    def texts(self, example: Example, context: Context) -> tuple[str, ...]:
        """Return the texts that the model is given: the source, the output and a reference."""
        if example.target.strip():
            return example.source, example.output, example.target
        context.count("No target, so the source was used in its place")
        return example.source, example.output, example.source

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.comet import CometModel

        rows = [self.texts(example, context) for example in examples]
        return context.load(CometModel).quality(rows, context.count)


class CometQe(Comet):
    name = "comet-qe"
    method = (
        "COMET-QE's estimate of the output's quality, from the source and the output alone. "
        "Low quality is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    models = ("Unbabel/wmt20-comet-qe-da",)

    def texts(self, example: Example, context: Context) -> tuple[str, ...]:
        return example.source, example.output


DETECTORS = [Comet(), CometQe()]
