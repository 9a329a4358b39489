"""Publishing results, exporting them, and the audit log."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.audit.log import events_of
from shroom_platform.audit.models import TOPICS
from shroom_platform.boards.exports import FORMATS
from shroom_platform.common.declarations import settings_of
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.archive import results_archive
from shroom_platform.organizing.phase_plans import plan_closing
from shroom_platform.organizing.phases import running_extensions
from shroom_platform.organizing.results import (
    boards_of_phase,
    can_be_followed,
    hides_gold,
    plan_publishing,
    plan_revealing_gold,
    publishing_obstacles,
)
from shroom_platform.reports.bundles.contents import omissions
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.http import UserRequest, competition_page, download, organizing
from shroom_platform.web.organizing import lookups
from shroom_platform.web.plans import carry_out

PAGE_SIZE = 100


class Publish(ActionForm[Phase]):
    name, button = "publish", "Publish the results"
    hint = "Everyone will see the boards as they stand now. The phase can't be opened again."

    release_gold = forms.BooleanField(required=False, label="Let participants download the gold")
    follow = forms.BooleanField(
        required=False, label="Open a post-evaluation phase, with a public board"
    )

    def prepare(self) -> None:
        if not hides_gold(self.subject):
            del self.fields["release_gold"]
        if not can_be_followed(self.subject):
            del self.fields["follow"]
        if len(boards_of_phase(self.subject)) > 1:
            for setting in (settings_of(Phase)[key] for key in ("overall", "skipped")):
                self.fields[setting.key] = setting.form_field(self.subject)
                self.initial[setting.key] = setting.value_in(self.subject)

    def facts(self) -> dict[str, str]:
        published_at = self.subject.published_at
        return {"Published": Moment(published_at).in_words if published_at else ""}

    def act(self) -> str:
        carry_out(self.request, plan_publishing(self.subject, self.by, **self.cleaned_data))
        return f"The results of {self.subject} are published."


class Republish(Publish):
    name, button = "publish", "Publish again"
    hint = "The boards as they stand now become the official ones. The earlier ones are kept."


class EndExtensions(ActionForm[Phase]):
    name, button = "end", "End the extensions now"
    hint = "Their teams can upload no more."

    def facts(self) -> dict[str, str]:
        running = running_extensions(self.subject)
        return {"Extensions": "; ".join(f"{each.team} until {each.closes}" for each in running)}

    def act(self) -> str:
        carry_out(self.request, plan_closing(self.subject, self.by))
        return f"The extensions in {self.subject} have ended."


class ReleaseGold(ActionForm[Phase]):
    name, button = "release", "Release the gold"
    hint = "Participants can then download it, and the baselines' predictions."

    def act(self) -> str:
        carry_out(self.request, plan_revealing_gold(self.subject, self.by))
        return f"The gold of {self.subject.split_slug} is released."


@organizing
def results(request: UserRequest, competition: Competition) -> HttpResponse:
    phases = [(phase, boards_of_phase(phase)) for phase in competition.phases.all()]
    bundles = [(bundle, omissions(bundle)) for bundle in competition.bundles.all()]
    context = {"phases": phases, "formats": FORMATS, "bundles": bundles}
    return competition_page(request, competition, "organizing/results.html", context)


@organizing
def publishing(request: UserRequest, competition: Competition, phase: str) -> HttpResponse:
    found = lookups.phase(competition, phase)
    actions: list[ActionForm[Phase]] = []
    if found.is_published:
        actions.append(Republish(request, found))
    else:
        actions.append(Publish(request, found))
    if found.is_published and hides_gold(found):
        actions.append(ReleaseGold(request, found))
    if found.state == "closed" and running_extensions(found):
        actions = [EndExtensions(request, found)]
    if run_posted_action(actions):
        return redirect("results", competition.slug)
    context = {"phase": found, "actions": actions, "obstacles": publishing_obstacles(found)}
    return competition_page(request, competition, "organizing/publishing.html", context)


@organizing
def export_results(request: UserRequest, competition: Competition) -> HttpResponseBase:
    content = results_archive(competition, request.user)
    return download(f"{competition.slug}.submissions.zip", content, "application/zip")


@organizing
def audit_log(request: UserRequest, competition: Competition) -> HttpResponse:
    topic = request.GET.get("topic", "")
    page = Paginator(events_of(competition, topic), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "topics": TOPICS, "topic": topic}
    return competition_page(request, competition, "organizing/audit.html", context)
