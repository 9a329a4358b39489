"""The upload page."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from shroom_platform.competitions.answers import still_valid
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import phase_and_track_slugs
from shroom_platform.submissions.deadlines import deadlines_of, open_boards
from shroom_platform.submissions.uploading import accept_upload, admit
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, competition_page, is_htmx, signed_in, status_of
from shroom_platform.web.receipts import received_at
from shroom_platform.web.submissions.forms import UploadForm
from shroom_platform.web.submissions.views import card_context
from shroom_scoring import Refused


@signed_in
def upload(request: UserRequest, slug: str) -> HttpResponse:
    """Show the upload form, and accept what is posted to it. htmx gets only the outcome."""
    form = UploadForm(posted(request), request.FILES or None)
    competition = lookups.competition(request.user, slug)
    team = team_of(request.user, competition)
    latest = team.submissions.first() if team else None
    form.add_questions(competition, still_valid(competition, latest.answers) if latest else {})
    context: dict[str, Any] = {"form": form}
    status = 200
    if form.is_bound:
        try:
            team = admit(request.user, competition)
            incoming = form.incoming(received_at(request))
            submission = accept_upload(competition, team, request.user, incoming)
        except Refused as refused:
            context, status = _refusal_context(form, refused), status_of(refused)
        else:
            if not is_htmx(request):
                for remark in submission.remarks:
                    messages.warning(request, remark.description)
                return redirect(submission)
            doubtful_fields = _distinct_names(
                warning["fields"] for warning in submission.file_warnings
            )
            context |= card_context(request, submission) | {"fields": doubtful_fields}
    context |= _open_boards_context(request, competition)
    if is_htmx(request):
        return render(request, "submissions/_answer.html", context, status=status)
    return competition_page(request, competition, "submissions/upload.html", context, status)


def _open_boards_context(request: UserRequest, competition: Competition) -> dict[str, Any]:
    """Return the phases and tracks that the viewer may upload to, with their team's deadlines."""
    team, now = team_of(request.user, competition), timezone.now()
    boards = open_boards(team, lookups.boards(request.user, competition), now)
    deadlines = deadlines_of(team, boards, now) if team else []
    return {"deadlines": deadlines, **phase_and_track_slugs(boards)}


def refusal_response(request: UserRequest, form: UploadForm, refused: Refused) -> HttpResponse:
    """Render a refused upload's faults and the field picker, as a fragment of a page."""
    context = _refusal_context(form, refused)
    return render(request, "submissions/_outcome.html", context, status=status_of(refused))


def _refusal_context(form: UploadForm, refused: Refused) -> dict[str, Any]:
    # Fields that were picked stay on offer, so that they hold for the next try.
    picked = [form.data.get(name, "") for name in ("label_field", "probability_field")]
    fields = _distinct_names(problem.fields for problem in refused.problems) or _distinct_names(
        [picked]
    )
    return {"form": form, "problems": refused.problems, "fields": fields}


def _distinct_names(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names if name))
