"""The page of a competition's task, where its metrics are chosen, and the task's file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.boards.own_metrics import last_failure
from shroom_platform.boards.scores import progress_of
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.metrics import (
    plan_groups,
    plan_metrics,
    rescore_stale,
)
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_platform.web.plans import carry_out
from shroom_platform.web.tasks.own_metrics import own_metric_forms
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics import PROBABILITIES, Metric


def metric_fields(offered: Sequence[Metric]) -> dict[str, forms.Field]:
    """Return the fields that give a list of metrics, and say whether there are probabilities."""
    choices = [
        (each.name, each.title if each.higher_is_better else f"{each.title} (lower is better)")
        for each in offered
    ]
    return {
        "first": forms.ChoiceField(
            label="First metric", choices=choices, help_text="Boards are ranked by it."
        ),
        "second": forms.ChoiceField(
            label="Second metric", choices=[("", "None"), *choices], required=False
        ),
        "further": forms.MultipleChoiceField(
            label="Further metrics",
            choices=choices,
            required=False,
            widget=forms.CheckboxSelectMultiple,
        ),
        "probabilities": forms.BooleanField(
            required=False,
            label="Systems give a probability with each label",
            help_text="Metrics such as ROC AUC and the Brier score need it.",
        ),
    }


def metric_values(names: Sequence[str], probabilities: bool) -> dict[str, Any]:
    """Return the values that `metric_fields` have for a list of metrics."""
    chosen = {"first": names[0], "second": "".join(names[1:2]), "further": list(names[2:])}
    return chosen | {"probabilities": probabilities}


def chosen_metrics(values: dict[str, Any]) -> list[str]:
    """Return the list of metrics that the cleaned values of `metric_fields` stand for."""
    names = [values["first"], values["second"], *values["further"]]
    return list(dict.fromkeys(filter(None, names)))


class ChangeMetrics(ActionForm[Competition]):
    name, button = "metrics", "Change the metrics"

    def prepare(self) -> None:
        task, names = self.subject.task, [each.name for each in self.subject.kind.metrics.plain]
        offered = kind_of(replace(task, probabilities=True)).metrics.offered()
        self.fields.update(metric_fields(offered))
        self.initial = metric_values(names, task.probabilities)
        if not any(PROBABILITIES in metric.needs for metric in offered):
            self.fields["probabilities"].disabled = True

    def act(self) -> str:
        names = chosen_metrics(self.cleaned_data)
        probabilities = self.cleaned_data["probabilities"]
        plan = plan_metrics(self.subject, names, self.by, probabilities=probabilities)
        carry_out(self.request, plan)
        return "The metrics are saved."


class ChangeGroups(ActionForm[Competition]):
    name, button = "groups", "Group the datapoints"
    hint = (
        "Where datapoints belong together, such as the answers to one question, intervals and "
        "tests are only right if they resample whole groups."
    )

    group = forms.CharField(
        label="Column", required=False, help_text="Leave it empty if each datapoint stands alone."
    )

    def prepare(self) -> None:
        self.initial = {"group": self.subject.task.fields.get("group", "")}

    def act(self) -> str:
        carry_out(self.request, plan_groups(self.subject, self.cleaned_data["group"], self.by))
        return "The groups are saved."


class RescoreStale(ActionForm[Competition]):
    name, button = "rescore", "Score them again"

    def act(self) -> str:
        return f"Scores queued: {rescore_stale(self.subject, self.by):,}."


@organizing
def task(request: UserRequest, competition: Competition) -> HttpResponse:
    """Show the task and its metrics. htmx asks for the progress of rescoring alone."""
    form, rescoring = ChangeMetrics(request, competition), RescoreStale(request, competition)
    grouping, own = ChangeGroups(request, competition), own_metric_forms(request, competition)
    if run_posted_action([form, rescoring, grouping, *own]):
        return redirect("task", competition.slug)
    context: dict[str, Any] = {
        "form": form,
        "rescoring": rescoring,
        "progress": progress_of(competition),
    }
    context |= {"grouping": grouping, "own_metric_forms": own, "failure": last_failure(competition)}
    template = "tasks/_progress.html" if is_htmx(request) else "tasks/task.html"
    return competition_page(request, competition, template, context)


@organizing
def task_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    return download(f"{competition.slug}.task.toml", [competition.task.as_toml().encode()])
