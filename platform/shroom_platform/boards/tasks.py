"""The Celery tasks that run scoring and rescoring jobs."""

from shroom_platform.boards.models import Rescoring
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
