"""The Celery task that draws a selection's items."""

from shroom_platform.annotation.models import Selection
from shroom_platform.annotation.selections import finish_selection
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.worker import database_task


@database_task(Selection.task_name, Selection.time_scale)
def select(pk: int) -> None:
    lifecycle.run(Selection, pk, finish_selection)
