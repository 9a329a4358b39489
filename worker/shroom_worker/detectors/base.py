"""The interface of a baseline."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.examples import Calibration, Example, Predicted, Scored

if TYPE_CHECKING:
    from shroom_worker.detectors.context import Context


class Needs(Enum):
    TEXTS = "texts"
    """Runs on the `cpu` queue, without torch."""
    MODEL = "a model"
    """Its own, named in `Detector.models`."""
    CHECKPOINT = "the checkpoint"
    """The model that made the output. Never runs on a model-agnostic track."""


class Detector:
    """Set `name` and `method`, write `score`, and change the other attributes as needed."""

    name: str
    method: str
    """A few sentences, shown with its results."""
    version: str = "1"
    """Part of the signature. Change it, or add your choices to it, when the scores would change."""
    kinds: tuple[str, ...] = ("binary",)
    needs: Needs = Needs.TEXTS
    models: tuple[str, ...] = ()
    """The models that the method is defined with, the default first. Any other is a proxy."""
    suspicious: Literal["high", "low"] = "high"
    flag_at: float | None = None
    """The method's own threshold, used when there are no labels to fit one on."""
    chunk_size: int = 256

    # What follows, but for `score` and `finish`, serves the built-in detectors and is not public.
    options: Mapping[str, Sequence[str]] = {}
    """Each option's possible values, the default first."""
    reads: frozenset[str] = frozenset()
    """What it takes from the checkpoint's forward pass. All detectors that take any share one."""
    members: tuple[str, ...] = ()
    """The detectors whose scores it combines, unless others are chosen."""
    needs_fit: bool = False
    is_constant: bool = False
    """Whether it treats all outputs alike, so that they can't be selected by it."""

    def score(self, examples: Sequence[Example], context: "Context") -> Sequence[Any]:
        """A raw score for each example of a chunk, as JSON. None where there can't be one."""
        return [0] * len(examples)

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> Sequence[Any]:
        """The step that needs a whole split, such as scaling."""
        return scores

    def lacks(self, example: Example) -> str:
        """Why an example can't be scored, if it can't."""
        if not example.output.strip():
            return "the output is empty"
        if self.needs is Needs.CHECKPOINT and not example.source.strip():
            return "the source is empty"
        return "" if example.reference.strip() else "there is no text to compare with"

    def reads_with(self, options: Mapping[str, str]) -> frozenset[str]:
        return self.reads

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        return kind.predict(
            target, fit, Calibration(self.suspicious == "high", self.flag_at, per_task)
        )
