"""Uploading, and looking back at uploads."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from shroom_platform import lookups, permissions
from shroom_platform.boards.board import slugs_of
from shroom_platform.packing import unpack
from shroom_platform.site.forms import posted
from shroom_platform.site.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    signed_in,
    status_of,
)
from shroom_platform.submissions.forms import UploadForm
from shroom_platform.submissions.models import Submission
from shroom_platform.submissions.scoring import retry_scoring
from shroom_platform.submissions.uploading import submit
from shroom_scoring import Refused

PAGE_SIZE = 25
FIRST_POLL_MS, SLOWEST_POLL_MS = 30, 3_000


@signed_in
def upload(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(slug)
    form = UploadForm(posted(request), request.FILES or None)
    boards = [b for b in lookups.boards(request.user, competition) if b.phase.state == "open"]
    context: dict[str, Any] = {"form": form, **slugs_of(boards)}
    if not form.is_bound:
        return competition_page(request, competition, "submissions/upload.html", context)
    try:
        submission = submit(request.user, competition, form.sending(timezone.now()))
    except Refused as refused:
        if is_htmx(request):
            return refusal_response(request, form, refused)
        context |= _refusal_context(form, refused)
        return competition_page(
            request, competition, "submissions/upload.html", context, status_of(refused)
        )
    if not is_htmx(request):
        return redirect(submission)
    doubts = _merged(warning["fields"] for warning in submission.file_warnings)
    context |= _card_context(submission) | {"fields": doubts}
    return render(request, "submissions/_outcome.html", context)


def refusal_response(request: UserRequest, form: UploadForm, refused: Refused) -> HttpResponse:
    """The faults and the field picker, as a part of a page."""
    context = _refusal_context(form, refused)
    return render(request, "submissions/_outcome.html", context, status=status_of(refused))


def _refusal_context(form: UploadForm, refused: Refused) -> dict[str, Any]:
    # Fields that were picked stay on offer, so that they hold for the next try.
    picked = [form.cleaned_data.get(name, "") for name in ("label_field", "probability_field")]
    fields = _merged(problem.fields for problem in refused.problems) or _merged([picked])
    return {"form": form, "problems": refused.problems, "fields": fields}


def _merged(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names if name))


def _card_context(submission: Submission) -> dict[str, Any]:
    # Ask again soon at first, then ever less often.
    waited_ms = (timezone.now() - submission.received_at).total_seconds() * 1000
    return {
        "submission": submission,
        "competition": submission.competition,
        "poll_ms": int(min(max(waited_ms / 4, FIRST_POLL_MS), SLOWEST_POLL_MS)),
    }


@signed_in
def submission(request: UserRequest, pk: int) -> HttpResponse:
    found = lookups.submission(request.user, pk)
    if is_htmx(request):
        return render(request, "submissions/_card.html", _card_context(found))
    template = "submissions/submission.html"
    return competition_page(request, found.competition, template, _card_context(found))


@signed_in
def submitted_file(request: UserRequest, pk: int) -> HttpResponseBase:
    found = lookups.submission(request.user, pk)
    return download(found.file_name, [unpack(found.upload.packed)])


@require_POST
@signed_in
def retry(request: UserRequest, pk: int) -> HttpResponse:
    found = lookups.submission(request.user, pk)
    lookups.organized_competition(request.user, found.competition.slug)
    retry_scoring(found)
    return redirect(found)


@signed_in
def history(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.competition(slug)
    submissions = Submission.objects.with_entries().filter(
        competition=competition, team__isnull=False
    )
    if not permissions.can_organize(request.user, competition):
        submissions = submissions.filter(team__members__user=request.user)
    page = Paginator(submissions, PAGE_SIZE).get_page(request.GET.get("page"))
    return competition_page(request, competition, "submissions/history.html", {"page": page})
