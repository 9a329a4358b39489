"""The forms on a task's page with which an admin adds, replaces and removes its own metrics."""

from typing import Any

from django import forms

from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.metrics import plan_own_metric
from shroom_platform.web.actions import ActionForm
from shroom_platform.web.http import UserRequest
from shroom_platform.web.plans import carry_out
from shroom_scoring.kinds.task import OwnMetric
from shroom_scoring.tasks import read_code


class SaveOwnMetric(ActionForm[Competition]):
    name, button = "own-metric", "Add or replace a metric of your own"
    hint = "The site runs this code with the gold, and participants get it in the starter kit."

    file = forms.FileField(label="Python file")
    function = forms.CharField(
        help_text="It takes the gold and the predictions as DataFrames, and returns a number."
    )
    title = forms.CharField(required=False, max_length=100, help_text="Its heading on boards.")
    higher_is_better = forms.BooleanField(required=False, initial=True)

    def prepare(self) -> None:
        """Start from the metric whose file is missing, if there is one, or else from the first."""
        metrics = self.subject.task.own_metrics.values()
        if first := min(metrics, key=lambda each: bool(each.code), default=None):
            self.fields["function"].initial = first.function_name
            self.fields["title"].initial = first.title
            self.fields["higher_is_better"].initial = first.higher_is_better

    def act(self) -> str:
        given, file = self.cleaned_data, self.cleaned_data["file"]
        metric = OwnMetric(
            function=f"{file.name}:{given['function']}",
            title=given["title"],
            higher_is_better=given["higher_is_better"],
            code=read_code(file.read()),
        )
        stored = self.subject.task.own_metrics
        same = (name for name in stored if stored[name].function_name == metric.function_name)
        name = next(same, metric.function_name)
        carry_out(self.request, plan_own_metric(self.subject, name, metric, self.by))
        return f"The metric {name} is saved."


class RemoveOwnMetric(ActionForm[Competition]):
    name, button = "remove-metric", "Remove a metric of your own"

    def prepare(self) -> None:
        names = [(name, name) for name in self.subject.task.own_metrics]
        self.fields["metric"] = forms.ChoiceField(choices=names)

    def act(self) -> str:
        name = self.cleaned_data["metric"]
        carry_out(self.request, plan_own_metric(self.subject, name, None, self.by))
        return f"The metric {name} is removed."


def own_metric_forms(request: UserRequest, competition: Competition) -> list[ActionForm[Any]]:
    """Return the forms that the viewer gets, which is none unless they are an admin."""
    if not request.user.is_superuser:
        return []
    kinds = (SaveOwnMetric, RemoveOwnMetric) if competition.task.own_metrics else (SaveOwnMetric,)
    return [form(request, competition) for form in kinds]
