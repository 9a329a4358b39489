"""The Celery tasks that run scoring and rescoring jobs, and tasks' own metrics."""

from shroom_platform.boards.models import MetricRun, Rescoring
from shroom_platform.boards.own_metrics import run_next
from shroom_platform.boards.scores import compute_score, recompute_score
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.worker import database_task
from shroom_platform.submissions.models import Score


@database_task(Score.task_name)
def score(pk: int) -> None:
    lifecycle.run(Score, pk, compute_score)


@database_task(Rescoring.task_name)
def rescore(pk: int) -> None:
    lifecycle.run(Rescoring, pk, recompute_score)


@database_task(MetricRun.task_name, MetricRun.time_scale)
def run_metric(pk: int) -> None:
    run_next(pk)
