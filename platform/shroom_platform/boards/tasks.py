"""The Celery task that runs a scoring job."""

from shroom_platform.boards.scoring import compute_score
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.tasks import database_task
from shroom_platform.submissions.models import Score


@database_task(Score.task_name)
def score(pk: int) -> None:
    lifecycle.run(Score, pk, compute_score)
