"""Making the report in the background."""

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.analysis.models import Report
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs import lifecycle
from shroom_platform.studies.report.archive import write_report

KEPT = 5


@transaction.atomic
def request_report(competition: Competition, by: User) -> None:
    """Unless one is under way already. Only the latest few are kept."""
    competition.lock()
    reports = list(competition.reports.defer("archive").order_by("-pk"))
    if not any(report.is_pending for report in reports):
        competition.reports.filter(pk__in=[old.pk for old in reports[KEPT - 1 :]]).delete()
        lifecycle.enqueue([Report(competition=competition, requested_by=by)])


def make_report(report: Report) -> None:
    lifecycle.finish(report, archive=write_report(report.competition).content)
