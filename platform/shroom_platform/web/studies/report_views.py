"""The organizers' page for asking for the report, and its download."""

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.baselines.models import Worker
from shroom_platform.competitions.models import Competition
from shroom_platform.studies.report.jobs import download_report, reports_of, request_report
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_platform.web.studies.lookups import finished_report
from shroom_worker.transport.app import CPU


@organizing
def analysis(request: UserRequest, competition: Competition) -> HttpResponse:
    """List the reports and the links to each board's analysis. A POST asks for a new report."""
    if request.method == "POST":
        request_report(competition, request.user)
        return redirect("analysis", competition.slug)
    found = reports_of(competition)
    context = {
        "boards": lookups.boards(request.user, competition),
        "reports": found,
        "is_pending": any(report.is_pending for report in found),
        "has_worker": bool(Worker.objects.names_on(CPU)),
    }
    template = "studies/_reports.html" if is_htmx(request) else "studies/organizing.html"
    return competition_page(request, competition, template, context)


@organizing
def report_file(request: UserRequest, competition: Competition, pk: int) -> HttpResponseBase:
    archive = download_report(finished_report(competition, pk), request.user)
    return download(archive.name, [archive.content], "application/zip")
