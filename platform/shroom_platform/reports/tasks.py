"""Asking for the paper's report, and the Celery tasks that write it and that run studies."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import datetime
from typing import TypeVar

from django.db import transaction
from django.db.models import Max

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.worker import database_task
from shroom_platform.reports.models import Report, Study
from shroom_platform.reports.paper.archive import archive_name, write_report
from shroom_platform.reports.paper.scope import ReportChoices
from shroom_platform.reports.study_jobs import run_study
from shroom_platform.submissions.queue import last_scored_at

T = TypeVar("T")

KEPT = 5


@transaction.atomic
def request_report(competition: Competition, by: User, choices: ReportChoices) -> Report:
    """Queue a new report unless one is under way, and return that one.

    All but the latest `KEPT` are deleted.
    """
    competition.lock()
    reports = reports_of(competition)
    if pending := [report for report in reports if report.is_pending]:
        return pending[0]
    competition.reports.filter(pk__in=[old.pk for old in reports[KEPT - 1 :]]).delete()
    lifecycle.enqueue([Report(competition=competition, requested_by=by, choices=asdict(choices))])
    record(competition, by, "download", "Asked for the report.")
    return reports_of(competition)[0]


def reports_of(competition: Competition) -> list[Report]:
    """Return the competition's reports, newest first, without loading their archives."""
    reports = competition.reports.defer("archive").select_related("requested_by")
    return list(reports.order_by("-pk"))


def last_change(competition: Competition) -> datetime | None:
    """Return when anything last happened that a report could show. An older one is out of date."""
    events = competition.events.exclude(topic="download").aggregate(at=Max("happened_at"))
    return max(filter(None, (events["at"], last_scored_at(competition))), default=None)


def download_report(report: Report, by: User) -> NamedFile:
    """Return a finished report's archive, and log the download."""
    record(report.competition, by, "download", f"Downloaded report {report.pk}.")
    return NamedFile(archive_name(report.competition), bytes(report.archive or b""))


def make_report(report: Report) -> None:
    """Write a queued report, noting its progress, and store its archive."""

    def tracker(steps: Iterable[T], total: int, description: str) -> Iterator[T]:
        for done, step in enumerate(steps):
            progress = {"step": description, "done": done, "total": total}
            lifecycle.unchanged(report).update(progress=progress)
            yield step

    written = write_report(report.competition, ReportChoices(**report.choices), tracker)
    lifecycle.finish(report, archive=written.content, hidden=written.hidden)


@database_task(Report.task_name, Report.time_scale)
def report(pk: int) -> None:
    lifecycle.run(Report, pk, make_report)


@database_task(Study.task_name, Study.time_scale)
def study(pk: int) -> None:
    lifecycle.run(Study, pk, run_study)
