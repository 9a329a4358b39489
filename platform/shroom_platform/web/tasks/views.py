"""The page of a competition's task, where its metrics are changed, and the task's file."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.boards.rescoring import progress_of
from shroom_platform.competitions.models import Competition
from shroom_platform.web.actions import run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_platform.web.tasks.metric_forms import ChangeMetrics, RescoreStale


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
