"""The annotators' pages, which show an item's sheet and none of its other fields."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from shroom_platform.access import permissions
from shroom_platform.annotation import assignments, projects
from shroom_platform.annotation.models import Reason, Voter
from shroom_platform.web.annotation import lookups
from shroom_platform.web.annotation.forms import AnswerForm
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, is_htmx, signed_in, status_of
from shroom_scoring import Refused


@signed_in
def join(request: UserRequest, slug: str, invitation: str) -> HttpResponse:
    project = lookups.invited_project(slug, invitation)
    if permissions.can_annotate(request.user, project.competition):
        return redirect("annotate", slug)
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            projects.join(project, request.user)
            return redirect("annotate", slug)
    context = {"form": form, "competition": project.competition}
    return render(request, "annotation/join.html", context)


@signed_in
def annotate(request: UserRequest, slug: str) -> HttpResponse:
    voter = lookups.own_voter(request.user, slug)
    notice, status = "", 200
    if request.method == "POST":
        try:
            _apply_answer(voter, request.POST)
        except Refused as refused:
            notice, status = refused.problems[0].description, status_of(refused)
        if not is_htmx(request):
            if notice:
                messages.warning(request, notice)
            return redirect("annotate", slug)
    template = "annotation/_work.html" if is_htmx(request) else "annotation/annotate.html"
    response = render(request, template, {"notice": notice, **_next_item(voter)}, status=status)
    add_never_cache_headers(response)
    return response


def _apply_answer(voter: Voter, data: QueryDict) -> None:
    """Carry out the vote, skip or undo that was posted."""
    form = AnswerForm(data)
    if not form.is_valid():
        raise BadRequest
    action, pk, revision = (form.cleaned_data[name] for name in form.fields)
    answers = {name: str(value) for name, value in data.items()}
    if action == "vote":
        assignments.cast_vote(voter, pk, revision, answers)
    elif action == "skip":
        assignments.skip(voter, pk, revision, answers.get("reason", ""), answers.get("note", ""))
    else:
        assignments.undo(voter, pk, revision)


def _next_item(voter: Voter) -> dict[str, Any]:
    """Return the context of `annotation/_work.html`, with the item to judge next."""
    assignment = assignments.next_assignment(voter)
    project, scheme = voter.project, voter.project.scheme
    context = {
        "competition": project.competition,
        "project": project,
        "voter": voter,
        "last": assignments.last_answer(voter)
        if project.is_open and not voter.is_excluded
        else None,
    }
    if assignment is None:
        return context
    item, vote = assignment.item, assignment.vote
    return context | {
        "assignment": {"pk": assignment.pk, "revision": assignment.revision},
        "has_image": bool(item.inputs.get("image")),
        "is_handed_back": bool(assignment.reason),
        "sheet": scheme.sheet(item.inputs, sides=project.asks_sides),
        "answers": scheme.answers(vote, item.size) if vote else {},
        "reasons": Reason.choices,
    }
