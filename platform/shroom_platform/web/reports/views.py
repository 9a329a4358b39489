"""The pages that analyse a board, an entry or a pair of systems, and the paper's report."""

from collections.abc import Iterable, Sequence
from http import HTTPStatus
from typing import Any, cast

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from shroom_platform.access import permissions
from shroom_platform.access.scores import System
from shroom_platform.baselines.models import Worker
from shroom_platform.boards.snapshots import gold_label
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.reports.models import Study
from shroom_platform.reports.paper.scope import ReportChoices, privacy_warning
from shroom_platform.reports.studies import (
    Disagreements,
    EntryStudy,
    compare_all,
    compare_two,
    insights_into,
    pilot_study_of,
    study_entry,
)
from shroom_platform.reports.systems import Datapoints, entry_name
from shroom_platform.reports.tasks import download_report, last_change, reports_of, request_report
from shroom_platform.web import lookups
from shroom_platform.web.boards.views import board_query, board_tabs
from shroom_platform.web.forms import posted
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    organizing,
    signed_in,
)
from shroom_platform.web.lookups import board_view
from shroom_platform.web.reports.lookups import (
    choice_of_scores,
    criterion_named,
    entry_among,
    exhibit_among,
    finished_report,
    metric_named,
    pilot_board,
    visible_entries,
)
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.numbers import DECIMALS, MOST_DECIMALS
from shroom_worker.transport.app import CPU


def item_cards(
    datapoints: Datapoints, positions: Sequence[int], system: System | None = None
) -> list[Fields]:
    """Return datapoints for `reports/_item.html`, with links if their version is current."""
    split = datapoints.split

    def url(number: int) -> str:
        if datapoints.version != split.version:
            return ""
        place = [split.track.competition.slug, split.slug, split.track.slug, number]
        return f"{reverse('datapoint', args=place)}?system={system.entry_id if system else ''}"

    items = datapoints.excerpts(positions, system)
    return [{"item": item, "url": url(item["number"])} for item in items]


def analysis_page(
    request: HttpRequest,
    board: Board,
    template: str,
    context: dict[str, Any],
    exhibits: Iterable[Exhibit] = (),
    version: SplitVersion | None = None,
) -> HttpResponseBase:
    """Render `reports/TEMPLATE.html`, or send the exhibit that `?csv=` names as a file.

    `version` is the one that the page's figures are on, if that may not be the current one.
    """
    version = version or board.split.version
    label = gold_label(board, version)
    if name := request.GET.get("csv"):
        stem = f"{board.phase}.{board.track}.{name}"
        if label:
            stem += f".version-{version.number}"
        return download(f"{stem}.csv", [exhibit_among(exhibits, name).as_file("csv")])
    if is_htmx(request) and "pending" not in context:  # what a page was waiting for has come
        return HttpResponseClientRefresh()
    frame = board_tabs(request.user, board) | {"gold_label": label} | context
    return competition_page(request, board.track.competition, f"reports/{template}.html", frame)


def _waiting_for(study: Study) -> dict[str, Any]:
    """Return the context of `reports/_pending.html`."""
    return {"pending": study, "has_worker": bool(Worker.objects.names_on(CPU))}


def pending_page(
    request: HttpRequest, board: Board, template: str, study: Study, **context: Any
) -> HttpResponse:
    """Render `reports/TEMPLATE.html` with a study's progress in place of its figures.

    A request for a table gets a status that no program takes for the file.
    """
    context |= board_tabs(request.user, board) | _waiting_for(study)
    context["awaited_template"] = f"reports/{template}.html"
    status = HTTPStatus.SERVICE_UNAVAILABLE if request.GET.get("csv") else HTTPStatus.ACCEPTED
    competition = board.track.competition
    response = competition_page(request, competition, "reports/pending.html", context, status)
    response["Retry-After"] = "2"
    return response


ITEMS_SHOWN = 8


@organizing
def insights(
    request: UserRequest, competition: Competition, phase: str, track: str
) -> HttpResponseBase:
    board = lookups.board(request.user, competition, phase, track)
    criterion = criterion_named(board, request.GET.get("criterion"))
    found = insights_into(board, request.user, criterion)
    if found is None:
        return analysis_page(request, board, "insights", {})
    if isinstance(found, Study):
        return pending_page(request, board, "insights", found)
    lists = []
    for exhibit, notes in found.lists:
        shown = dict(notes[:ITEMS_SHOWN])
        cards = zip(item_cards(found.datapoints, list(shown)), shown.values(), strict=True)
        lists.append((exhibit, [card | {"note": note} for card, note in cards]))
    context = {"insights": found, "lists": lists, "criterion": criterion}
    return analysis_page(request, board, "insights", context, found.exhibits)


@signed_in
def pilot_study(request: UserRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Show the pilot study of the baselines whose score ids `?baseline=` gives, or of all."""
    board = pilot_board(request.user, slug, phase, track)
    study = pilot_study_of(board, request.user, request.GET.getlist("baseline"))
    if isinstance(study, Study):
        return pending_page(request, board, "pilot", study)
    return analysis_page(request, board, "pilot", {"study": study}, study.exhibits if study else ())


ERRORS_PER_PAGE = 10


@signed_in
def submission_analysis(request: UserRequest, pk: int) -> HttpResponseBase:
    """Show the study of a team's or a baseline's submission. `?entry=` picks one of its entries."""
    entries = visible_entries(request.user, pk)
    entry = entry_among(entries, request.GET.get("entry"))
    board = Board(entry.phase, entry.split)
    context: dict[str, Any] = {
        "submission": entry.submission,
        "entries": entries,
        "entry": entry,
        "name": entry_name(entry),
    }
    criterion = criterion_named(board, request.GET.get("criterion"))
    study = study_entry(entry, request.user, criterion)
    if isinstance(study, Study):
        return pending_page(request, board, "submission", study, **context)
    if not isinstance(study, EntryStudy):
        return analysis_page(request, board, "submission", context | {"obstacle": study})
    page = Paginator(study.errors, ERRORS_PER_PAGE).get_page(request.GET.get("page"))
    errors = item_cards(study.datapoints, list(page), study.system)
    context |= {"study": study, "errors": errors, "page": page, "criterion": criterion}
    return analysis_page(
        request, board, "submission", context, study.exhibits(), study.datapoints.version
    )


ITEMS_PER_PAGE = 10


def compare(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Compare the two scores whose ids are `?a=` and `?b=`. Either may be left out."""
    viewer, query = request.user, request.GET
    metric, live, part = board_query(request)
    view = board_view(viewer, slug, phase, track, metric, live=live, part=part)
    board = view.board
    choice = choice_of_scores(viewer, view, query.get("a", ""), query.get("b", ""))
    criterion = criterion_named(
        board, query.get("criterion") or board.split.kind.metrics.criterion_of(metric)
    )
    found = compare_two(viewer, view, choice, criterion)
    if found is None:
        return analysis_page(request, board, "compare", {"view": view})
    first, second = found.systems
    context = {
        "view": view,
        "sides": [("a", "System A", first), ("b", "System B", second)],
        "offered": choice.offered,
        "table": found.table,
        "criterion": criterion,
        "shows_gold": permissions.can_see_gold(viewer, board.split),
    }
    if isinstance(found.disagreements, Study):
        context |= _waiting_for(found.disagreements)
    elif found.disagreements:
        context |= _page_of_items(found.systems, found.disagreements, query.get("page"))
    return analysis_page(request, board, "compare", context, [found.table], view.version)


def _page_of_items(
    systems: list[System], disagreements: Disagreements, number: str | None
) -> dict[str, Any]:
    """Return the context for one page of disagreements, with a card for each side of each."""
    page = Paginator(disagreements.found, ITEMS_PER_PAGE).get_page(number)
    positions, sides = [each.position for each in page], []
    for side, system in enumerate(systems):
        cards = zip(item_cards(disagreements.datapoints, positions, system), page, strict=True)
        label = {"side": "AB"[side], "name": system.name}
        sides.append([card | label | {"is_better": each.better == side} for card, each in cards])
    items = list(zip(*sides, strict=True))
    return {"shows_items": True, "page": page, "wins": disagreements.wins, "items": items}


def pairs(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponseBase:
    """Compare all pairs of the board's systems on the metric that `?metric=` names."""
    _, live, part = board_query(request)
    view = board_view(request.user, slug, phase, track, live=live, part=part)
    board = view.board
    metric = metric_named(view, request.GET.get("metric"))
    context: dict[str, Any] = {"view": view, "metric": metric}
    found = compare_all(request.user, view, metric)
    if isinstance(found, Study):
        return pending_page(request, board, "pairs", found)
    if found is None:
        return analysis_page(request, board, "pairs", context)
    context |= {"systems": found.systems, "rows": found.rows, "table": found.table}
    return analysis_page(request, board, "pairs", context, [found.table], view.version)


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
    template = "reports/_reports.html" if is_htmx(request) else "reports/organizing.html"
    return competition_page(request, competition, template, context)


@organizing
def report_file(request: UserRequest, competition: Competition, pk: int) -> HttpResponseBase:
    archive = download_report(finished_report(competition, pk), request.user)
    return download(archive.name, [archive.content], "application/zip")
