"""The organizers' page of one split, where it is released early or removed."""

from django.http import HttpResponse
from django.shortcuts import redirect

from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.release import describe_release
from shroom_platform.organizing.splits import (
    plan_removing_split,
    set_released_early,
)
from shroom_platform.web import lookups
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, organizing
from shroom_platform.web.plans import carry_out


class Release(ActionForm[Split]):
    name, button = "release", "Release it now"
    hint = "Participants can then download its inputs, and its gold if that is public."

    def act(self) -> str:
        set_released_early(self.subject, True, self.by)
        return f"{self.subject} is released."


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
    found = lookups.readable_split(request.user, competition, split, track)
    actions: list[ActionForm[Split]] = []
    if found.is_released_early:
        actions.append(Hold(request, found))
    elif not found.is_released():
        actions.append(Release(request, found))
    actions.append(Remove(request, found))
    if run_posted_action(actions):
        return redirect("splits", competition.slug)
    context = {"split": found, "release": describe_release(found), "actions": actions}
    return competition_page(request, competition, "organizing/split.html", context)
