"""The organizers' page for asking for the report, and its download."""

from typing import Any, cast

from django import forms
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.baselines.models import Worker
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.studies.report.jobs import (
    download_report,
    last_change,
    reports_of,
    request_report,
)
from shroom_platform.studies.report.scope import ReportChoices, privacy_warning
from shroom_platform.web import lookups
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, organizing
from shroom_platform.web.studies.lookups import finished_report
from shroom_scoring.formatting import DECIMALS, MOST_DECIMALS
from shroom_worker.transport.app import CPU


class ReportForm(forms.Form):
    phase = forms.ChoiceField(required=False)
    decimals = forms.IntegerField(
        required=False, initial=DECIMALS, min_value=1, max_value=MOST_DECIMALS
    )
    tracks = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, label="Only these tracks"
    )

    def __init__(self, data: Any, boards: list[Board]) -> None:
        super().__init__(data)
        phases = {"": "All phases"} | {board.phase.slug: board.phase.slug for board in boards}
        tracks = {board.track.slug: board.track.title for board in boards}
        for name, choices in (("phase", phases.items()), ("tracks", sorted(tracks.items()))):
            cast(forms.ChoiceField, self.fields[name]).choices = list(choices)

    def report_choices(self) -> ReportChoices:
        data = self.cleaned_data
        return ReportChoices(data["phase"], data["tracks"], data["decimals"] or DECIMALS)


@organizing
def analysis(request: UserRequest, competition: Competition) -> HttpResponse:
    """List the reports and the links to each board's analysis. A POST asks for a new report."""
    boards = lookups.boards(request.user, competition)
    form = ReportForm(posted(request), boards)
    if form.is_valid():
        request_report(competition, request.user, form.report_choices())
        return redirect("analysis", competition.slug)
    found = reports_of(competition)
    context = {
        "boards": boards,
        "form": form,
        "reports": [(each, privacy_warning(each.hidden)) for each in found],
        "pending": next((report for report in found if report.is_pending), None),
        "last_change": last_change(competition),
        "has_worker": bool(Worker.objects.names_on(CPU)),
    }
    template = "studies/_reports.html" if is_htmx(request) else "studies/organizing.html"
    return competition_page(request, competition, template, context)


@organizing
def report_file(request: UserRequest, competition: Competition, pk: int) -> HttpResponseBase:
    archive = download_report(finished_report(competition, pk), request.user)
    return download(archive.name, [archive.content], "application/zip")
