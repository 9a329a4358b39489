"""The pages of stored submissions: one submission, its file, and the list of them."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from shroom_platform.access.submissions import SubmissionView, allowed_actions, visible_submissions
from shroom_platform.common.packing import unpack
from shroom_platform.submissions.models import Submission
from shroom_platform.web import lookups
from shroom_platform.web.actions import run_posted_action
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    locked_for_edits,
    signed_in,
)
from shroom_platform.web.receipts import received_at
from shroom_platform.web.submissions import forms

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
    return download(found.file_name, [unpack(found.upload.packed)])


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
