"""The organizers' page."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from shroom_platform import lookups
from shroom_platform.competitions.actions import PROBING_RISK, close_phase, open_phase
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.site.forms import posted
from shroom_platform.site.http import UserRequest, competition_page, signed_in


class DetailsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Competition
        fields = ["title", "notice", "description"]


@signed_in
def organize(request: UserRequest, slug: str) -> HttpResponse:
    competition = lookups.organized_competition(request.user, slug)
    form = DetailsForm(posted(request), instance=lookups.competition(slug))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("organize", slug)
    hidden = {split.slug for split in Split.objects.of(competition) if not split.gold_is_public}
    context = {"form": form, "hidden_splits": hidden, "probing_risk": PROBING_RISK}
    return competition_page(request, competition, "competitions/organize.html", context)


@require_POST
@signed_in
def switch_phase(request: UserRequest, slug: str, phase: str) -> HttpResponse:
    found = get_object_or_404(lookups.organized_competition(request.user, slug).phases, slug=phase)
    (open_phase if "open" in request.POST else close_phase)(found)
    messages.success(request, f"The {found} phase is {found.state}.")
    return redirect("organize", slug)
