"""The Celery task that writes a report."""

from shroom_platform.analysis.models import Report
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.worker import database_task
from shroom_platform.studies.report.jobs import make_report


@database_task(Report.task_name, Report.time_scale)
def report(pk: int) -> None:
    lifecycle.run(Report, pk, make_report)
