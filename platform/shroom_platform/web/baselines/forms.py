"""The forms that start runs and replace their models. Their fields depend on the competition."""

from django import forms
from django.http import QueryDict

from shroom_platform.baselines.models import Run
from shroom_platform.baselines.offers import Offer
from shroom_platform.baselines.runs import detectors_for, last_choices
from shroom_platform.common.forms import EditForm, LongTextField
from shroom_platform.competitions.models import Competition
from shroom_scoring.kinds.datapoints import text_digest
from shroom_worker import Detector, Needs
from shroom_worker.runs.choices import RunChoices

_CHECKPOINT, _MODEL, _OPTION = "checkpoint-", "model-", "option-"


def _model_field(label: str, usual: str) -> forms.CharField:
    """Return an optional field for a model's name, which shows the model used if it is empty."""
    widget = forms.TextInput({"placeholder": usual})
    return forms.CharField(label=label, required=False, max_length=300, widget=widget)


class RunForm(EditForm):
    detectors = forms.MultipleChoiceField(
        error_messages={"required": "Tick at least one baseline."}
    )

    def __init__(self, data: QueryDict | None, competition: Competition) -> None:
        super().__init__(data)
        self.offer = Offer(competition)
        # A detector that can't run stays a valid choice, so that someone who ticks it on an old
        # page is told why it didn't start.
        self.suitable = detectors_for(competition)
        self.fields["detectors"].choices = [(d.name, d.name) for d in self.suitable]  # type: ignore[attr-defined]
        self.fields["detectors"].initial = [each.name for each in self.offer.to_start_with()]
        runnable = self.offer.runnable
        if any(detector.needs is Needs.CHECKPOINT for detector in runnable):
            self._add_checkpoints(competition)
        for detector in runnable:
            if detector.models or detector.needs is Needs.TRAINING:
                usual = next(iter(detector.models), "A folder from shroom baseline train")
                self._add_model_field(_MODEL + detector.name, f"Model for {detector.name}", usual)
        for detector in runnable:
            self._add_options(detector)
        if competition.kind.baselines.is_calibrated and self.offer.has_nlg_tasks():
            self.fields["per_task"] = forms.BooleanField(
                required=False, label="Fit a threshold for each task"
            )

    def _add_options(self, detector: Detector) -> None:
        """Add a field for each of a detector's options. Those of one name share a field."""
        for name, values in detector.options.items():
            users = ", ".join(each.name for each in self.offer.runnable if name in each.options)
            self.fields[_OPTION + name] = forms.ChoiceField(
                label=f"{users}: {name}", choices=[(v, v) for v in values], required=False
            )
        for name, usual in detector.free_options.items():
            self.fields[_OPTION + name] = LongTextField(
                label=f"{detector.name}: {name}",
                required=False,
                max_length=10_000,
                rows=usual.count("\n") + 1,
                initial=usual,
            )

    def _add_checkpoints(self, competition: Competition) -> None:
        """Add a field for each task's checkpoint, filled in as for the latest run."""
        last = last_choices(competition) or RunChoices()
        for task, checkpoints in sorted(self.offer.checkpoints_by_task.items()):
            self.initial[_CHECKPOINT + task] = last.checkpoints.get(task)
            usual = ", ".join(sorted(checkpoints)) or "The data names none"
            self._add_model_field(
                _CHECKPOINT + task, f"Checkpoint for {task or 'all tasks'}", usual
            )
        self.fields["checkpoints_are_own"] = forms.BooleanField(
            required=False,
            label="Where the data names no checkpoint, these made the outputs",
            help_text="A run on any other model than a datapoint's own is labelled a proxy.",
        )
        self.initial["checkpoints_are_own"] = last.checkpoints_are_own

    def _add_model_field(self, field: str, label: str, usual: str) -> None:
        self.fields[field] = _model_field(label, usual)

    @property
    def settings(self) -> list[forms.BoundField]:
        """All the fields but the choice of detectors."""
        return [field for field in self if field.name != "detectors"]

    def _filled_in(self, prefix: str) -> dict[str, str]:
        """Return the non-empty values of the fields with this prefix, by their names without it."""
        data = self.cleaned_data
        return {k.removeprefix(prefix): v for k, v in data.items() if k.startswith(prefix) and v}

    def chosen(self) -> tuple[list[Detector], RunChoices, dict[str, str]]:
        """Return the detectors, choices and models to pass to `start_runs`."""
        choices = RunChoices(
            checkpoints=self._filled_in(_CHECKPOINT),
            checkpoints_are_own=self.cleaned_data.get("checkpoints_are_own", False),
            per_task=self.cleaned_data.get("per_task", False),
            options=self._filled_in(_OPTION),
        )
        detectors = [d for d in self.suitable if d.name in self.cleaned_data["detectors"]]
        return detectors, choices, self._filled_in(_MODEL)


class CancelAllForm(forms.Form):
    """Cancels the runs up to the newest that its page showed, and none that started since."""

    cancel_up_to = forms.IntegerField(min_value=0, max_value=2**62)


class ReplacementForm(forms.Form):
    """A field for each model that failed in a run, in which to name another."""

    def __init__(self, data: QueryDict | None, run: Run) -> None:
        super().__init__(data)
        self.failed = run.failed_models()
        for model in self.failed:
            current = run.run_choices.replacements.get(model, model)
            self.fields[_field_for(model)] = _model_field(f"In the place of {model}", current)

    def replacements(self) -> dict[str, str]:
        """Return the models that were filled in, by the name of the one that each replaces."""
        given = {model: self.cleaned_data[_field_for(model)] for model in self.failed}
        return {model: other for model, other in given.items() if other}


def _field_for(model: str) -> str:
    """Return the name of a model's field. A model's own name may hold any character."""
    return _MODEL + text_digest([model])
