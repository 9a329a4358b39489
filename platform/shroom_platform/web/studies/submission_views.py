"""The page that shows where one submission goes wrong."""

from typing import Any

from django.core.paginator import Paginator
from django.http.response import HttpResponseBase

from shroom_platform.datasets.boards import Board
from shroom_platform.studies.entries import EntryStudy, study_entry
from shroom_platform.studies.systems import entry_name
from shroom_platform.web.http import UserRequest, signed_in
from shroom_platform.web.studies import lookups
from shroom_platform.web.studies.pages import analysis_page, item_card

ERRORS_PER_PAGE = 10


@signed_in
def submission_analysis(request: UserRequest, pk: int) -> HttpResponseBase:
    """Show the study of a team's or a baseline's submission. `?entry=` picks one of its entries."""
    entries = lookups.visible_entries(request.user, pk)
    entry = lookups.entry_among(entries, request.GET.get("entry"))
    board = Board(entry.phase, entry.split)
    context: dict[str, Any] = {
        "submission": entry.submission,
        "entries": entries,
        "entry": entry,
        "name": entry_name(entry),
    }
    criterion = lookups.criterion_named(board, request.GET.get("criterion"))
    study = study_entry(entry, request.user, criterion)
    if not isinstance(study, EntryStudy):
        return analysis_page(request, board, "submission", context | {"obstacle": study})
    page = Paginator(study.errors, ERRORS_PER_PAGE).get_page(request.GET.get("page"))
    errors = [
        item_card(study.datapoints, position, entry.pk, study.predictions[position])
        for position in page
    ]
    context |= {"study": study, "errors": errors, "page": page, "criterion": criterion}
    return analysis_page(
        request, board, "submission", context, study.exhibits, study.datapoints.version
    )
