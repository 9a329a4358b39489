"""Publishing results, exporting them, and the audit log."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from shroom_platform.audit.models import TOPICS
from shroom_platform.boards.exports import FORMATS
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import boards_of
from shroom_platform.organizing.archive import results_archive
from shroom_platform.organizing.results import has_drifted, obstacles, publish, reveal_gold
from shroom_platform.web.actions import ActionForm, acted
from shroom_platform.web.http import UserRequest, competition_page, download, organizing

PAGE_SIZE = 100


class Publish(ActionForm[Phase]):
    name, button = "publish", "Publish the results"
    hint = "Everyone will see the boards as they stand now. The phase can't be opened again."

    release_gold = forms.BooleanField(required=False, label="Let participants download the gold")
    follow = forms.BooleanField(
        required=False, label="Open a post-evaluation phase, with a public board and no quota"
    )

    def act(self) -> str:
        publish(self.subject, self.by, **self.cleaned_data)
        return f"The results of {self.subject} are published."


class Republish(ActionForm[Phase]):
    name, button = "publish", "Publish again"
    hint = "The boards as they stand now become the official ones. The earlier ones are kept."

    def act(self) -> str:
        publish(self.subject, self.by)
        return f"The results of {self.subject} are published again."


class ReleaseGold(ActionForm[Phase]):
    name, button = "release", "Release the gold"
    hint = "Participants can then download it, and the baselines' predictions."

    def act(self) -> str:
        reveal_gold(self.subject, self.by)
        return f"The gold of {self.subject.split_slug} is released."


@organizing
def results(request: UserRequest, competition: Competition) -> HttpResponse:
    boards = boards_of(competition)
    phases = [
        (phase, [board for board in boards if board.phase == phase], has_drifted(phase))
        for phase in competition.phases.all()
    ]
    context = {"phases": phases, "formats": {key: title for key, (title, _) in FORMATS.items()}}
    return competition_page(request, competition, "organizing/results.html", context)


@organizing
def publishing(request: UserRequest, competition: Competition, phase: str) -> HttpResponse:
    found = get_object_or_404(competition.phases, slug=phase)
    actions: list[ActionForm[Phase]] = [
        (Republish if found.is_published else Publish)(request, found)
    ]
    splits = [board.split for board in boards_of(competition) if board.phase == found]
    if found.is_published and not all(split.gold_is_public for split in splits):
        actions.append(ReleaseGold(request, found))
    if acted(actions):
        return redirect("results", competition.slug)
    context = {"phase": found, "actions": actions, "obstacles": obstacles(found)}
    return competition_page(request, competition, "organizing/publishing.html", context)


@organizing
def export_results(request: UserRequest, competition: Competition) -> HttpResponseBase:
    content = results_archive(competition, request.user)
    return download(f"{competition.slug}.submissions.zip", content, "application/zip")


@organizing
def audit_log(request: UserRequest, competition: Competition) -> HttpResponse:
    topic = request.GET.get("topic", "")
    events = competition.events.filter(topic=topic) if topic in TOPICS else competition.events.all()
    page = Paginator(events, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "topics": TOPICS, "topic": topic}
    return competition_page(request, competition, "organizing/audit.html", context)
