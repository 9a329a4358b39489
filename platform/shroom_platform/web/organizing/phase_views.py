"""Editing, opening and closing phases."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.forms import PhaseForm
from shroom_platform.organizing.phases import (
    PROBING_RISK,
    close_phase,
    delete_phase,
    gives_gold_away,
    open_phase,
    save_phases,
)
from shroom_platform.web.actions import outcome_shown
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, organizing

_SWITCHES = {
    "open": (open_phase, "open"),
    "close": (close_phase, "closed"),
    "delete": (delete_phase, "deleted"),
}


@organizing
def phases(request: UserRequest, competition: Competition) -> HttpResponse:
    rows = [(p, PROBING_RISK if gives_gold_away(p) else "") for p in competition.phases.all()]
    return competition_page(request, competition, "organizing/phases.html", {"phases": rows})


@organizing
def edit_phase(request: UserRequest, competition: Competition, phase: str = "") -> HttpResponse:
    found = get_object_or_404(competition.phases, slug=phase) if phase else None
    form = PhaseForm(posted(request), found or Phase(competition=competition))
    if form.is_valid():
        with refusals_shown_on(form):
            save_phases(competition, [form.changed_thing()], request.user)
            messages.success(request, f"Saved the phase {form.thing}.")
            return redirect("phases", competition.slug)
    title = f"The phase {phase}" if phase else "A new phase"
    context = {"form": form, "title": title, "lead": PROBING_RISK, "is_compact": True}
    return competition_page(request, competition, "organizing/edit.html", context)


@require_POST
@organizing
def switch_phase(request: UserRequest, competition: Competition, phase: str) -> HttpResponse:
    found = get_object_or_404(competition.phases, slug=phase)
    for name in _SWITCHES.keys() & request.POST.keys():
        switch, outcome = _SWITCHES[name]
        with outcome_shown(request, f"The phase {found} is {outcome}."):
            switch(found, request.user)
    return redirect("phases", competition.slug)
