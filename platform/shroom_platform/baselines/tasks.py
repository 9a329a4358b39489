"""The Celery tasks that finish runs and take in the workers' reports."""

from typing import Any

from shroom_platform.baselines import dispatch
from shroom_platform.baselines.models import Run
from shroom_platform.baselines.results import finish_run
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.worker import database_task
from shroom_worker.transport import protocol


@database_task(Run.task_name, Run.time_scale)
def finish(pk: int) -> None:
    lifecycle.run(Run, pk, finish_run)
    dispatch.advance_runs()


@database_task(protocol.REPORT)
def report(run: int, chunk: int, attempt: int, event: str, content: Any) -> None:
    dispatch.apply_report(run, chunk, attempt, event, content)


@database_task(protocol.PRESENT)
def present(name: str, queue: str) -> None:
    dispatch.record_worker(name, queue)
    dispatch.advance_runs()
