"""What the person who starts a run can choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import listing, quote, refusal
from shroom_worker.detectors.base import Detector, Needs


@dataclass(frozen=True, kw_only=True)
class RunChoices:
    model: str = ""
    """A model to use instead of the detector's usual one, or instead of every checkpoint."""
    checkpoints: Mapping[str, str] = field(default_factory=dict)
    """The checkpoint to use for each task, instead of the one that the data names."""
    checkpoints_are_own: bool = False
    """Whether the chosen checkpoints really made the outputs for which the data names none."""
    replacements: Mapping[str, str] = field(default_factory=dict)
    """The model to use in the place of each one that can't be loaded, by the latter's name."""
    per_task: bool = False
    """Whether each task gets a threshold of its own."""
    options: Mapping[str, str] = field(default_factory=dict)

    def model_for(self, detector: Detector, example: Example) -> str:
        """Return the model to run on an example, or "" if none is needed or none is known."""
        model = self.planned_model(detector, example)
        return self.replacements.get(model, model)

    def planned_model(self, detector: Detector, example: Example) -> str:
        """Return the model that `model_for` would, if none had been replaced."""
        if detector.needs is Needs.CHECKPOINT:
            return self.model or self.checkpoints.get(example.task) or example.checkpoint
        if detector.needs is Needs.TEXTS:
            return ""
        return self.model or next(iter(detector.models), "")

    def is_proxy(self, detector: Detector, example: Example) -> bool:
        """Whether the example would be scored with another model than the method asks for."""
        model = self.model_for(detector, example)
        if detector.needs is Needs.CHECKPOINT:
            if example.checkpoint:
                return model != example.checkpoint
            return not self.checkpoints_are_own
        return detector.is_always_proxy or (bool(model) and model not in detector.models)

    def options_for(self, detector: Detector) -> dict[str, str]:
        """Return every option of the detector with its chosen or default value, or refuse one."""
        chosen = {
            name: self.options.get(name, usual) for name, usual in detector.free_options.items()
        }
        for name, allowed in detector.options.items():
            value = self.options.get(name, allowed[0])
            if value not in allowed:
                text = f"The option {name} is one of {listing(allowed)}, not {quote(value)}."
                raise refusal("bad-option", text)
            chosen[name] = value
        return chosen
