"""The upload page, and the pages of stored submissions."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from shroom_platform.access.submissions import SubmissionView, allowed_actions, visible_submissions
from shroom_platform.common.compression import unpack_in_pieces
from shroom_platform.competitions.answers import still_valid
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import phase_and_track_slugs
from shroom_platform.submissions.models import Submission
from shroom_platform.submissions.uploads import accept_upload, admit, deadlines_of, open_boards
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.actions import run_posted_action
from shroom_platform.web.forms import posted
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    locked_for_edits,
    signed_in,
    status_of,
)
from shroom_platform.web.receipts import received_at
from shroom_platform.web.submissions import forms
from shroom_platform.web.submissions.forms import UploadForm
from shroom_scoring import Refused

PAGE_SIZE = 25
LONGEST_ID = 18
"""The most digits that are sure to fit the database's 64-bit ids."""
FIRST_POLL_MS, SLOWEST_POLL_MS = 30, 3_000


def card_context(request: UserRequest, submission: Submission) -> dict[str, Any]:
    """Return the context of `submissions/_card.html`, which shows a submission's status."""
    # Most scores come at once, so the page polls soon at first, and then ever less often.
    waited_ms = (timezone.now() - submission.received_at).total_seconds() * 1000
    return {
        "submission": submission,
        "view": SubmissionView.for_viewer(request.user, submission),
        "competition": submission.competition,
        "poll_ms": int(min(max(waited_ms / 4, FIRST_POLL_MS), SLOWEST_POLL_MS)),
    }


@signed_in
def submission(request: UserRequest, pk: int) -> HttpResponse:
    """Show a submission, and carry out the action that was posted. htmx gets only its card."""
    found = lookups.submission(request.user, pk)
    if is_htmx(request):
        return render(request, "submissions/_card.html", card_context(request, found))
    with locked_for_edits(request, found.competition, found):
        allowed = allowed_actions(request.user, found, received_at(request))
        actions = [form(request, found) for form in forms.ACTIONS if form.name in allowed]
        if run_posted_action(actions):
            return redirect(found)
    context = card_context(request, found) | {
        "actions": actions,
        "answers": found.questions_and_answers(),
    }
    return competition_page(request, found.competition, "submissions/submission.html", context)


@signed_in
def submitted_file(request: UserRequest, pk: int) -> HttpResponseBase:
    found = lookups.submission(request.user, pk)
    return download(found.file_name, unpack_in_pieces(found.upload.packed))


@signed_in
def history(request: UserRequest, slug: str) -> HttpResponse:
    """List the submissions that the viewer may see, each with its unanswered questions."""
    competition = lookups.competition(request.user, slug)
    team = request.GET.get("team", "")
    team_id = int(team[:LONGEST_ID]) if team.isascii() and team.isdigit() else None
    submissions = visible_submissions(request.user, competition, team_id)
    page = Paginator(submissions, PAGE_SIZE).get_page(request.GET.get("page"))
    asked = set(competition.questions.values_list("slug", flat=True))
    views = [
        (SubmissionView.for_viewer(request.user, each), asked - each.answers.keys())
        for each in page
    ]
    context = {"page": page, "views": views}
    return competition_page(request, competition, "submissions/history.html", context)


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
