"""Where one submission goes wrong."""

from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import can_open
from shroom_platform.datasets.boards import Board
from shroom_platform.studies.subjects import diagnosis
from shroom_platform.studies.systems import datapoints_for, entry_name, load_systems
from shroom_platform.submissions.models import Submission
from shroom_platform.web.http import UserRequest, signed_in
from shroom_platform.web.studies.pages import analysis_page, card
from shroom_scoring.analysis.errors import confident_errors

ERRORS_SHOWN = 10


@signed_in
def submission_analysis(request: UserRequest, pk: int) -> HttpResponseBase:
    """Of a team's submission or a baseline's. `entry` picks one of its entries."""
    viewer, found = request.user, get_object_or_404(Submission.objects.with_entries(), pk=pk)
    if not can_open(viewer, found):
        raise Http404
    entries = [e for e in found.entries.all() if permissions.can_see_phase(viewer, e.phase)]
    entry = next((e for e in entries if request.GET.get("entry") in (None, str(e.pk))), None)
    if entry is None:
        raise Http404
    board, score = Board(entry.phase, entry.split), entry.score
    context = {"submission": found, "entries": entries, "entry": entry, "name": entry_name(entry)}
    if not permissions.can_see_scores(viewer, entry):
        return analysis_page(request, board, "submission", context | {"lacks": "scores"})
    if score is None or not (systems := load_systems({score.pk: entry_name(entry)})):
        return analysis_page(request, board, "submission", context | {"lacks": "score"})
    if not (datapoints := datapoints_for(viewer, entry.split, score.version)):
        return analysis_page(request, board, "submission", context | {"lacks": "gold"})

    predictions, unit = datapoints.predictions(systems[0]), entry.split.kind.unit
    judged = datapoints.judge(predictions)
    slices, confusion = diagnosis.slices(datapoints, predictions), diagnosis.confusion(judged, unit)
    charts = [*diagnosis.threshold_curves(judged, unit), diagnosis.calibration(judged, unit)]
    errors = confident_errors(judged)
    shown = {
        "slices": slices,
        "confusion": confusion,
        "charts": charts,
        "error_count": len(errors),
        "errors": [card(datapoints, at, entry.pk, predictions[at]) for at in errors[:ERRORS_SHOWN]],
    }
    return analysis_page(
        request, board, "submission", context | shown, [slices, confusion, *charts]
    )
