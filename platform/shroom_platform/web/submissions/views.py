"""Looking back at uploads, and amending them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.access.submissions import SubmissionView
from shroom_platform.boards.entries import can_be_chosen, can_be_withdrawn
from shroom_platform.common.packing import unpack
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.membership import team_of
from shroom_platform.web import lookups
from shroom_platform.web.actions import ActionForm, acted
from shroom_platform.web.http import UserRequest, competition_page, download, is_htmx, signed_in
from shroom_platform.web.submissions import forms

PAGE_SIZE = 25
FIRST_POLL_MS, SLOWEST_POLL_MS = 30, 3_000


def card_context(request: UserRequest, submission: Submission) -> dict[str, Any]:
    # Ask again soon at first, then ever less often.
    waited_ms = (timezone.now() - submission.received_at).total_seconds() * 1000
    return {
        "submission": submission,
        "view": SubmissionView.for_viewer(request.user, submission),
        "competition": submission.competition,
        "poll_ms": int(min(max(waited_ms / 4, FIRST_POLL_MS), SLOWEST_POLL_MS)),
    }


def _actions(request: UserRequest, found: Submission) -> list[ActionForm[Submission]]:
    sent = permissions.is_sender(request.user, found)
    organizes = permissions.can_organize(request.user, found.competition)
    offered = {
        forms.Retry: organizes and found.status == "failed",
        forms.Choose: sent and any(map(can_be_chosen, found.entries.all())),
        forms.Describe: found.team is not None,
        forms.Withdraw: sent and can_be_withdrawn(found),
        forms.Void: organizes and found.team is not None and not found.voided_for,
        forms.Restore: organizes and found.is_set_aside,
    }
    return [form(request, found) for form, is_offered in offered.items() if is_offered]


@signed_in
def submission(request: UserRequest, pk: int) -> HttpResponse:
    found = lookups.submission(request.user, pk)
    if is_htmx(request):
        return render(request, "submissions/_card.html", card_context(request, found))
    actions = _actions(request, found)
    if acted(actions):
        return redirect(found)
    if request.method == "POST" and not any(action.is_bound for action in actions):
        messages.error(request, "That can't be done now. The deadline may have passed.")
    questions = {each.slug: each.text for each in found.competition.questions.all()}
    answers = [
        (questions.get(slug, slug), found.answers.get(slug)) for slug in questions | found.answers
    ]
    context = card_context(request, found) | {"actions": actions, "answers": answers}
    return competition_page(request, found.competition, "submissions/submission.html", context)


@signed_in
def submitted_file(request: UserRequest, pk: int) -> HttpResponseBase:
    found = lookups.submission(request.user, pk)
    return download(found.file_name, [unpack(found.upload.packed)])


@signed_in
def history(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    submissions = (
        Submission.objects.with_entries().filter(competition=competition).exclude(team=None)
    )
    wanted = request.GET.get("team", "")
    if not permissions.can_organize(request.user, competition):
        submissions = submissions.filter(team=team_of(request.user, competition))
    elif wanted.isascii() and wanted.isdigit():
        submissions = submissions.filter(team=int(wanted[:18]))
    page = Paginator(submissions, PAGE_SIZE).get_page(request.GET.get("page"))
    asked = set(competition.questions.values_list("slug", flat=True))
    views = [
        (SubmissionView.for_viewer(request.user, each), asked - each.answers.keys())
        for each in page
    ]
    context = {"page": page, "views": views}
    return competition_page(request, competition, "submissions/history.html", context)
