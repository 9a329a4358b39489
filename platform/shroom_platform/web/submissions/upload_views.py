"""The upload page."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import slugs_of
from shroom_platform.submissions.quotas import allowance
from shroom_platform.submissions.uploading import accept, admit, open_for
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, competition_page, is_htmx, signed_in, status_of
from shroom_platform.web.submissions.forms import UploadForm
from shroom_platform.web.submissions.views import card_context
from shroom_scoring import Refused


@signed_in
def upload(request: UserRequest, slug: str) -> HttpResponse:
    form, received_at = UploadForm(posted(request), request.FILES or None), timezone.now()
    competition = lookups.competition(request.user, slug)
    team = team_of(request.user, competition)
    latest = team and team.submissions.first()
    form.ask(competition, latest.answers if latest else {})
    context: dict[str, Any] = {"form": form}
    status = 200
    if form.is_bound:
        try:
            team = admit(request.user, competition)
            submission = accept(competition, team, request.user, form.incoming(received_at))
        except Refused as refused:
            context, status = _refusal_context(form, refused), status_of(refused)
        else:
            if not is_htmx(request):
                return redirect(submission)
            doubts = _merged(warning["fields"] for warning in submission.file_warnings)
            context |= card_context(request, submission) | {"fields": doubts}
    context |= _open_boards(request, competition)
    if is_htmx(request):
        return render(request, "submissions/_answer.html", context, status=status)
    return competition_page(request, competition, "submissions/upload.html", context, status)


def _open_boards(request: UserRequest, competition: Competition) -> dict[str, Any]:
    team, now = team_of(request.user, competition), timezone.now()
    boards = lookups.boards(request.user, competition)
    if team is None:
        return slugs_of([board for board in boards if board.phase.accepts(now)])
    boards = list(filter(open_for(team, now), boards))
    extensions = {each.phase_id: each.closes for each in team.extensions.all()}
    deadlines = [
        (
            phase,
            phase.closes and max(phase.closes, extensions.get(phase.pk, phase.closes)),
            [allowance(team, board, now) for board in boards if board.phase == phase],
        )
        for phase in dict.fromkeys(board.phase for board in boards)
    ]
    return {"deadlines": deadlines, **slugs_of(boards)}


def refusal_response(request: UserRequest, form: UploadForm, refused: Refused) -> HttpResponse:
    """The faults and the field picker, as a part of a page."""
    context = _refusal_context(form, refused)
    return render(request, "submissions/_outcome.html", context, status=status_of(refused))


def _refusal_context(form: UploadForm, refused: Refused) -> dict[str, Any]:
    # Fields that were picked stay on offer, so that they hold for the next try.
    picked = [form.data.get(name, "") for name in ("label_field", "probability_field")]
    fields = _merged(problem.fields for problem in refused.problems) or _merged([picked])
    return {"form": form, "problems": refused.problems, "fields": fields}


def _merged(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names if name))
