"""The interface that every detector implements. The site shows detectors as baselines."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal

from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Calibration, Example, Predicted, Scored
from shroom_scoring.kinds.outputs.kind import Outputs
from shroom_scoring.problems import refusal

if TYPE_CHECKING:
    from shroom_worker.detectors.context import Context


class Needs(Enum):
    """What a detector needs in order to run, which decides its queue."""

    TEXTS = "texts"
    """It needs only the texts, and runs on the `cpu` queue without torch."""
    MODEL = "a model"
    """It needs a model of its own, which `Detector.models` names."""
    TRAINING = "a trained model"
    """It needs a model that `shroom baseline train` made. Only built-in detectors have this."""
    CHECKPOINT = "the checkpoint"
    """It needs the model that made the output, so it never runs on a model-agnostic track."""


class Family(Enum):
    """Where a detector comes from. A site lists them under these headings, in this order."""

    SIMPLE = "Simple"
    STRONGEST = "Strongest"
    GUERREIRO = "From Guerreiro, Voita and Martins (2023), for translations"
    BART_GBP = "From the BART-GBP paper (Marfurt and Henderson, 2022), for summaries"
    PLUG_IN = "From plug-ins"


class Detector:
    """A method that scores outputs for hallucination.

    A subclass sets `name` and `method`, defines `score`, and changes the other attributes as
    needed.
    """

    name: str
    method: str
    """A few sentences that describe the method. They are shown with its results."""
    title: str = ""
    summary: str = ""
    """A few words and one sentence to choose it by. Without them, its name and method are shown."""
    version: str = "1"
    """The version in a run's signature. Change it whenever the scores would change."""
    kinds: tuple[str, ...] = ("binary",)
    needs: Needs = Needs.TEXTS
    models: tuple[str, ...] = ()
    """The models that the method is defined with, the default first. Any other is a proxy."""
    suspicious: Literal["high", "low"] = "high"
    """Whether high or low scores point to a hallucination."""
    flag_at: float | None = None
    """The method's own threshold, used when there are no labels to fit one on."""
    chunk_size: int = 256

    # Of the members below, only `score` and `finish` are public. The rest serve built-in detectors.
    family: Family = Family.PLUG_IN
    is_recommended: bool = False
    """Whether it is among the few that a site offers first, on the tasks that it suits."""
    options: Mapping[str, Sequence[str]] = {}
    """Each option's possible values, the default first."""
    free_options: Mapping[str, str] = {}
    """The default of each option that takes any text."""
    reads: frozenset[str] = frozenset()
    """The arrays that it takes from the checkpoint's forward pass, which detectors share."""
    members: tuple[str, ...] = ()
    """The detectors whose scores it combines, unless others are chosen."""
    needs_fit: bool = False
    """Whether it can only run with a labelled split to fit on."""
    fits_on_all_tracks: bool = False
    """Whether a site fits it on the public splits of all tracks, and not only on its own's."""
    is_always_proxy: bool = False
    """Whether the method's own weights can't be had, so that even its usual model is a proxy."""
    is_large: bool = False
    """Whether its usual model takes so much memory that it runs only when it is asked for."""
    is_sampled: bool = False
    """Whether it draws random numbers on the device, so that two devices' scores differ."""
    is_constant: bool = False
    """Whether it reads nothing in an output, and so can't help a selection or an ensemble."""

    def score(self, examples: Sequence[Example], context: "Context") -> Sequence[Any]:
        """Return a raw score for each example of a chunk, or None where there can't be one.

        Every detector must define this. A score may be any value that JSON can hold.
        """
        text = (
            f"The baseline {self.name} can't run: its class {type(self).__name__} defines no "
            "method score(examples, context)."
        )
        raise refusal("bad-detector", text)

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> Sequence[Any]:
        """Return the final scores, after any step that needs the whole split, such as scaling."""
        return scores

    def lacks(self, example: Example) -> str:
        """Return the reason why an example can't be scored, or "" if it can."""
        if not example.output.strip():
            return "the output is empty"
        if self.needs is Needs.CHECKPOINT and not example.source.strip():
            return "the source is empty"
        if not example.reference.strip():
            return "there is no text to compare with"
        return ""

    def suits(self, kind: Kind) -> bool:
        """Whether it can run on a task.

        One for words can also mark spans against a source. One for yes or no can also judge
        classes or ratings, if the task says which of them are hallucinations.
        """
        if kind.name in self.kinds:
            return True
        if kind.name == "spans":
            return "words" in self.kinds and "source" in kind.columns
        has_sides = isinstance(kind, Outputs) and all(each.has_sides for each in kind.criteria)
        return has_sides and "binary" in self.kinds

    def is_fitted_for(self, kind: Kind) -> bool:
        """Whether it makes use of labelled splits on a task."""
        return self.needs_fit or kind.baselines.is_calibrated

    def reads_with(self, options: Mapping[str, str]) -> frozenset[str]:
        """Return the arrays that it takes from the forward pass when run with these options."""
        return self.reads

    def predict(self, kind: Kind, target: Scored, fit: Scored | None, per_task: bool) -> Predicted:
        """Turn the target's scores into prediction rows, calibrated on `fit` if there is one."""
        calibration = Calibration(self.suspicious == "high", self.flag_at, per_task)
        return kind.baselines.predict(target, fit, calibration)


class WholeSplitDetector(Detector):
    """A built-in detector that has nothing to compute for a single chunk.

    It does all its work in `finish` or `predict`, which see the whole split.
    """

    def score(self, examples: Sequence[Example], context: "Context") -> list[int]:
        """Return a placeholder for each example, which only says that it can be scored."""
        return [0] * len(examples)
