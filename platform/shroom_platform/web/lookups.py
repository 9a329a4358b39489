"""Fetching what routes ask for. Whatever is missing, or hidden from the viewer, is a 404."""

from django.http import (
    Http404,
    HttpRequest,
)
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import rankings_for, view_board, view_overall
from shroom_platform.accounts.models import Token, User
from shroom_platform.baselines.models import Baseline, Run
from shroom_platform.boards.exports import FORMATS
from shroom_platform.boards.models import OVERALL
from shroom_platform.boards.overall import OverallTable
from shroom_platform.boards.view import BoardView
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.reports.models import Report
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.models import Team


class NotHere(Http404):
    """Raised with a text for the error page, which names the cause and a next step.

    The text must be the same whether the thing is hidden or doesn't exist.
    """


def competitions(viewer: Viewer) -> list[Competition]:
    """Return the competitions that the viewer may see."""
    return [c for c in Competition.objects.all() if permissions.can_see_competition(viewer, c)]


def competition(viewer: Viewer, slug: str) -> Competition:
    """Return the competition with this slug, if the viewer may see it."""
    found = Competition.objects.filter(slug=slug).first()
    if found is None or not permissions.can_see_competition(viewer, found):
        raise Http404
    return found


def organized_competition(viewer: Viewer, slug: str) -> Competition:
    """Return the competition with this slug, if the viewer may act as its organizer."""
    found = competition(viewer, slug)
    if not permissions.can_organize(viewer, found):
        raise Http404
    return found


def require_importer(viewer: Viewer, slug: str) -> None:
    """Answer 404 unless the viewer organizes the competition or, if it is new, may create it."""
    if not permissions.can_import(viewer, slug):
        raise Http404


def organized_report(viewer: Viewer, slug: str, pk: int) -> Report:
    return get_object_or_404(organized_competition(viewer, slug).reports.defer("archive"), pk=pk)


def phases(viewer: Viewer, competition: Competition) -> list[Phase]:
    """Return the competition's phases that the viewer may see."""
    return [phase for phase in competition.phases.all() if permissions.can_see_phase(viewer, phase)]


def splits(viewer: Viewer, competition: Competition) -> list[Split]:
    """Return the competition's splits whose names and sizes the viewer may see."""
    return [s for s in Split.objects.of(competition) if permissions.can_know_of_split(viewer, s)]


def readable_split(viewer: Viewer, competition: Competition, slug: str, track: str) -> Split:
    """Return a split of a track, if the viewer may read its datapoints."""
    found = get_object_or_404(Split.objects.of(competition), slug=slug, track__slug=track)
    if not permissions.can_see_inputs(viewer, found):
        raise Http404
    return found


def boards(viewer: Viewer, competition: Competition) -> list[Board]:
    """Return the boards of the phases that the viewer may see. Their rows may still be hidden."""
    return [b for b in boards_of(competition) if permissions.can_see_phase(viewer, b.phase)]


def board(viewer: Viewer, competition: Competition, phase: str, track: str) -> Board:
    """Return the board of a phase and track, if the viewer may see the phase."""
    for found in boards(viewer, competition):
        if (found.phase.slug, found.track.slug) == (phase, track):
            return found
    raise Http404


def board_view(
    viewer: Viewer,
    slug: str,
    phase: str,
    track: str,
    metric: str = OVERALL,
    *,
    live: bool = False,
    part: str = "",
) -> BoardView:
    """Return a board's rows as the viewer may see them, if it has a ranking by this metric."""
    found = board(viewer, competition(viewer, slug), phase, track)
    if metric not in rankings_for(viewer, found, live=live):
        raise Http404
    return view_board(viewer, found, metric, live=live, part=part)


def overall(
    viewer: Viewer,
    slug: str,
    phase: str,
    metric: str = OVERALL,
    *,
    live: bool = False,
    part: str = "",
) -> OverallTable:
    """Return a phase's table of all tracks as the viewer may see it, if it has this ranking."""
    own = [b for b in boards(viewer, competition(viewer, slug)) if b.phase.slug == phase]
    ranked = [each for each in own if metric in rankings_for(viewer, each, live=live)]
    if not ranked:
        raise Http404
    return view_overall(viewer, ranked, metric, live=live, part=part)


def baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline, if the viewer may see it."""
    found = get_object_or_404(Baseline.objects.select_related("submission__competition"), pk=pk)
    if not permissions.can_see_baseline(viewer, found):
        raise Http404
    return found


def submission(viewer: Viewer, pk: int) -> Submission:
    """Return a submission with its entries, if the viewer is in its team or organizes."""
    found = get_object_or_404(Submission.objects.with_entries(), pk=pk)
    if not permissions.can_see_submission(viewer, found):
        raise Http404
    return found


def own_submission(viewer: Viewer, pk: int) -> Submission:
    """Return a submission of the viewer's own team. Organizing gives no right to act for it."""
    found = submission(viewer, pk)
    if not permissions.is_sender(viewer, found):
        raise Http404
    return found


def own_token(user: User, pk: int) -> Token:
    return get_object_or_404(user.tokens, pk=pk)


def public_response(request: HttpRequest) -> HttpResponseBase | None:
    """Return the answer of the view that the request was resolved to, or None for a 404."""
    assert request.resolver_match is not None
    view, arguments, parts = request.resolver_match
    try:
        response: HttpResponseBase = view(request, *arguments, **parts)
    except Http404:
        return None
    return response


def require_admin(viewer: Viewer) -> None:
    """Answer 404 unless the viewer is a site admin."""
    if not permissions.is_admin(viewer):
        raise Http404


def inviting_team(competition: Competition, invitation: str) -> Team:
    """Return the team that an invitation link leads to. Knowing the link is the permission."""
    if team := competition.teams.filter(invitation=invitation).first():
        return team
    cause = "This invitation no longer works: its team has a new link, or is gone."
    raise NotHere(f"{cause} Ask a member for the link on their Team page.")


def exportable_board(
    viewer: Viewer,
    slug: str,
    phase: str,
    track: str,
    metric: str,
    *,
    live: bool,
    part: str,
    extension: str,
) -> BoardView:
    """Return a board, if the viewer may see all its rows and the extension names a format."""
    view = board_view(viewer, slug, phase, track, metric, live=live, part=part)
    if extension not in FORMATS or not view.is_whole:
        raise Http404
    return view


def exportable_overall(
    viewer: Viewer, slug: str, phase: str, metric: str, *, live: bool, part: str, extension: str
) -> OverallTable:
    """Return a table of all tracks, on the terms of `exportable_board`."""
    table = overall(viewer, slug, phase, metric, live=live, part=part)
    if extension not in FORMATS or not table.is_whole:
        raise Http404
    return table


def run(competition: Competition, pk: int) -> Run:
    """Return a run of a competition that the viewer is known to organize."""
    return get_object_or_404(Run, pk=pk, track__competition=competition)


def downloadable_baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline whose predictions file the viewer may download."""
    found = baseline(viewer, pk)
    if not permissions.can_get_baseline_file(viewer, found):
        raise Http404
    return found


def organized_baseline(viewer: Viewer, pk: int) -> Baseline:
    """Return a baseline of a competition that the viewer organizes."""
    found = baseline(viewer, pk)
    if not permissions.can_organize(viewer, found.submission.competition):
        raise Http404
    return found
