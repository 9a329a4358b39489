from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from shroom_platform import lookups
from shroom_platform.boards.ranking import rank_board
from shroom_platform.boards.sorting import sort_rows
from shroom_platform.site.http import competition_page


def leaderboards(request: HttpRequest, slug: str) -> HttpResponse:
    """Go to the board that matters most: the first track of the latest phase that isn't a draft."""
    competition = lookups.competition(slug)
    boards = lookups.boards(request.user, competition)
    if not boards:
        return competition_page(request, competition, "boards/none.html", {})
    latest = ([board for board in boards if not board.phase.is_draft] or boards)[-1].phase
    return redirect(next(board for board in boards if board.phase == latest))


def board(request: HttpRequest, slug: str, phase: str, track: str) -> HttpResponse:
    competition = lookups.competition(slug)
    shown = lookups.board(request.user, competition, phase, track)
    boards = lookups.boards(request.user, competition)
    headings, rows = sort_rows(rank_board(shown), competition.kind, request.GET.get("sort", ""))
    # A phase's tab keeps the track where it can.
    by_phase = {b.phase: b for b in boards} | {b.phase: b for b in boards if b.track == shown.track}
    context = {
        "board": shown,
        "phase_tabs": by_phase.values(),
        "track_tabs": [other for other in boards if other.phase == shown.phase],
        "headings": headings,
        "rows": rows,
    }
    return competition_page(request, competition, "boards/board.html", context)
