"""What the person who starts a run can choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shroom_scoring.kinds.examples import Example
from shroom_scoring.problems import listing, quote, refusal
from shroom_worker.detectors.base import Detector, Needs


@dataclass(frozen=True, kw_only=True)
class RunChoices:
    model: str = ""
    """Instead of the detector's usual model, or of every checkpoint."""
    checkpoints: Mapping[str, str] = field(default_factory=dict)
    """By task, instead of those that the data names."""
    checkpoints_are_own: bool = False
    """Whether those are the ones that made the outputs, where the data names none."""
    per_task: bool = False
    options: Mapping[str, str] = field(default_factory=dict)

    def model_for(self, detector: Detector, example: Example) -> str:
        """Empty if it needs none, or if no checkpoint is known."""
        if detector.needs is Needs.CHECKPOINT:
            return self.model or self.checkpoints.get(example.task) or example.checkpoint
        if detector.needs is Needs.MODEL:
            return self.model or next(iter(detector.models), "")
        return ""

    def is_proxy(self, detector: Detector, example: Example) -> bool:
        model = self.model_for(detector, example)
        if detector.needs is Needs.CHECKPOINT:
            return (
                model != example.checkpoint if example.checkpoint else not self.checkpoints_are_own
            )
        return bool(model) and model not in detector.models

    def options_for(self, detector: Detector) -> dict[str, str]:
        """Every option of the detector, with its chosen or default value."""
        chosen = {k: self.options.get(k, values[0]) for k, values in detector.options.items()}
        for name, value in chosen.items():
            if value not in detector.options[name]:
                known = listing(detector.options[name])
                raise refusal(
                    "bad-option", f"The option {name} is one of {known}, not {quote(value)}."
                )
        return chosen
