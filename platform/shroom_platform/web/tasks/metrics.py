"""The page of a competition's task, where its metrics are chosen, and the task's file."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.boards.scores import progress_of
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.metrics import (
    plan_metrics,
    rescore_stale,
)
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_platform.web.plans import carry_out
from shroom_scoring.metrics import Metric


def metric_fields(offered: Sequence[Metric]) -> dict[str, forms.Field]:
    """Return the three fields that together give a list of metrics."""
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
    }


def metric_values(names: Sequence[str]) -> dict[str, Any]:
    """Return the values that `metric_fields` have for a list of metrics."""
    return {"first": names[0], "second": "".join(names[1:2]), "further": list(names[2:])}


def chosen_metrics(values: dict[str, Any]) -> list[str]:
    """Return the list of metrics that the cleaned values of `metric_fields` stand for."""
    names = [values["first"], values["second"], *values["further"]]
    return list(dict.fromkeys(filter(None, names)))


class ChangeMetrics(ActionForm[Competition]):
    name, button = "metrics", "Change the metrics"

    def prepare(self) -> None:
        self.fields.update(metric_fields(self.subject.kind.metrics.offered()))
        self.initial = metric_values([each.name for each in self.subject.kind.metrics.plain])

    def act(self) -> str:
        names = chosen_metrics(self.cleaned_data)
        carry_out(self.request, plan_metrics(self.subject, names, self.by))
        return "The metrics are saved."


class RescoreStale(ActionForm[Competition]):
    name, button = "rescore", "Score them again"

    def act(self) -> str:
        return f"Scores queued: {rescore_stale(self.subject, self.by):,}."


@organizing
def task(request: UserRequest, competition: Competition) -> HttpResponse:
    """Show the task and its metrics. htmx asks for the progress of rescoring alone."""
    form, rescoring = ChangeMetrics(request, competition), RescoreStale(request, competition)
    if run_posted_action([form, rescoring]):
        return redirect("task", competition.slug)
    context = {"form": form, "rescoring": rescoring, "progress": progress_of(competition)}
    template = "tasks/_progress.html" if is_htmx(request) else "tasks/task.html"
    return competition_page(request, competition, template, context)


@organizing
def task_file(request: UserRequest, competition: Competition) -> HttpResponseBase:
    return download(f"{competition.slug}.task.toml", [competition.task.as_toml().encode()])
