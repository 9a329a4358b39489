from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from shroom_platform.audit.log import record
from shroom_platform.baselines.models import Worker
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import State
from shroom_platform.studies.report.archive import archive_name
from shroom_platform.studies.report.jobs import request_report
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_worker.transport.app import CPU


@organizing
def analysis(request: UserRequest, competition: Competition) -> HttpResponse:
    """The report, and the way to each board's analysis."""
    if request.method == "POST":
        request_report(competition, request.user)
        return redirect("analysis", competition.slug)
    found = list(
        competition.reports.defer("archive").select_related("requested_by").order_by("-pk")
    )
    context = {
        "boards": lookups.boards(request.user, competition),
        "reports": found,
        "is_pending": any(report.is_pending for report in found),
        "has_worker": Worker.objects.listening().filter(queue=CPU).exists(),
    }
    template = "studies/_reports.html" if is_htmx(request) else "studies/organizing.html"
    return competition_page(request, competition, template, context)


@organizing
def report_file(request: UserRequest, competition: Competition, pk: int) -> HttpResponseBase:
    report = get_object_or_404(competition.reports, pk=pk, state=State.DONE)
    record(competition, request.user, "download", f"Downloaded report {pk}.")
    return download(archive_name(competition), [bytes(report.archive or b"")], "application/zip")
