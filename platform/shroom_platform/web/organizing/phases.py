"""The organizers' pages of phases, and of the splits that phases release."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.downloads import describe_release
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.forms import PhaseForm
from shroom_platform.organizing.phase_plans import (
    VOID_LATE,
    plan_closing,
    plan_deleting,
    plan_opening,
    plan_saving,
    warnings_about,
)
from shroom_platform.organizing.phases import (
    has_results,
)
from shroom_platform.organizing.portions import describe_defaults
from shroom_platform.organizing.splits import (
    plan_releasing_early,
    plan_releasing_gold,
    plan_removing_split,
    set_released_early,
)
from shroom_platform.web.actions import ActionForm, outcome_shown, run_posted_action
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, organizing
from shroom_platform.web.lookups import readable_split
from shroom_platform.web.organizing import lookups
from shroom_platform.web.plans import carry_out

_DEFAULTS = (
    "A phase that shows scores on hidden gold gets a default share, quota and rounding. If you "
    "want no quota or no rounding, save the phase and then edit it."
)
_SWITCHES = {
    "open": (plan_opening, "open"),
    "close": (plan_closing, "closed"),
    "delete": (plan_deleting, "deleted"),
}
"""For each button, the function that plans it and the word for the outcome."""


@organizing
def phases(request: UserRequest, competition: Competition) -> HttpResponse:
    rows = [
        {
            "phase": phase,
            "warnings": warnings_about(phase),
            "can_delete": not has_results(phase),
        }
        for phase in competition.phases.all()
    ]
    return competition_page(request, competition, "organizing/phases.html", {"phases": rows})


@organizing
def edit_phase(request: UserRequest, competition: Competition, phase: str = "") -> HttpResponse:
    edited = lookups.phase(competition, phase) if phase else Phase(competition=competition)
    form = PhaseForm(posted(request), edited)
    if form.is_valid():
        with refusals_shown_on(form):
            voids = VOID_LATE in request.POST
            carry_out(request, plan_saving(form.changed_instance(), request.user, voids_late=voids))
            defaults = describe_defaults(edited.filled_defaults)
            messages.success(request, f"Saved the phase {edited}. {defaults}".strip())
            return redirect("phases", competition.slug)
    title = f"The phase {phase}" if phase else "A new phase"
    context = {"form": form, "title": title, "lead": "" if phase else _DEFAULTS, "is_compact": True}
    return competition_page(request, competition, "organizing/edit.html", context)


@require_POST
@organizing
def switch_phase(request: UserRequest, competition: Competition, phase: str) -> HttpResponse:
    """Open, close or delete a phase, according to the button that was pressed."""
    found = lookups.phase(competition, phase)
    for name in _SWITCHES.keys() & request.POST.keys():
        plan, outcome = _SWITCHES[name]
        with outcome_shown(request, f"The phase {found} is {outcome}."):
            carry_out(request, plan(found, request.user))
    return redirect("phases", competition.slug)


class Release(ActionForm[Split]):
    name, button = "release", "Release it now"
    hint = "Participants can then download its inputs, and its gold if that is public."

    def act(self) -> str:
        carry_out(self.request, plan_releasing_early(self.subject, self.by))
        return f"{self.subject} is released."


class ReleaseGold(ActionForm[Split]):
    name, button = "gold", "Release the gold"
    hint = "Participants can then download the split with its labels, on every track."

    def act(self) -> str:
        carry_out(self.request, plan_releasing_gold(self.subject, self.by))
        return f"The gold of {self.subject.slug} is released."


class Hold(ActionForm[Split]):
    name, button = "hold", "Let it wait for its phase"
    hint = "It is private again, unless one of its phases has opened."

    def act(self) -> str:
        set_released_early(self.subject, False, self.by)
        return f"{self.subject}: {describe_release(self.subject)}."


class Remove(ActionForm[Split]):
    name, button = "remove", "Remove it"
    hint = "For a split that was imported by mistake. One that teams have uploaded to stays."

    def act(self) -> str:
        carry_out(self.request, plan_removing_split(self.subject, self.by))
        return f"Removed {self.subject}."


@organizing
def split(request: UserRequest, competition: Competition, split: str, track: str) -> HttpResponse:
    found = readable_split(request.user, competition, split, track)
    actions: list[ActionForm[Split]] = []
    if found.is_released_early:
        actions.append(Hold(request, found))
    elif not found.is_released():
        actions.append(Release(request, found))
    if found.version.has_gold and not found.gold_is_public:
        actions.append(ReleaseGold(request, found))
    actions.append(Remove(request, found))
    if run_posted_action(actions):
        return redirect("splits", competition.slug)
    context = {"split": found, "release": describe_release(found), "actions": actions}
    return competition_page(request, competition, "organizing/split.html", context)
