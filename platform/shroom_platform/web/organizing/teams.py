"""The organizers' pages of teams, with the forms that change a team or an account."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from shroom_platform.accounts.users import account_named
from shroom_platform.common.compression import from_uploads
from shroom_platform.common.forms import MomentField
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of, phase_and_track_slugs
from shroom_platform.organizing import roster
from shroom_platform.organizing.accounts import LINK_DAYS, activate, issue_reset_link
from shroom_platform.organizing.teams import (
    extend,
    plan_approving,
    plan_filing,
    plan_merging,
    plan_moving,
    plan_removing_member,
    plan_ruling,
)
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.teams.models import LONGEST_TEAM_NAME, Team
from shroom_platform.web.actions import ActionForm, outcome_shown, run_posted_action
from shroom_platform.web.forms import FilesField
from shroom_platform.web.http import UserRequest, competition_page, download, organizing, site_url
from shroom_platform.web.organizing import lookups
from shroom_platform.web.plans import carry_out
from shroom_platform.web.teams.forms import EditProfile, Rename
from shroom_scoring.problems import printable


class Move(ActionForm[Team]):
    name, button = "move", "Move a member"
    hint = "Uploads stay with the team that sent them."

    to = forms.CharField(
        label="To", max_length=LONGEST_TEAM_NAME, help_text="Name an existing team or a new one."
    )

    def prepare(self) -> None:
        self.fields["member"] = forms.ModelChoiceField(self.subject.members.select_related("user"))
        self.order_fields(["member"])

    def act(self) -> str:
        member = self.cleaned_data["member"]
        team = carry_out(self.request, plan_moving(member, self.cleaned_data["to"], self.by))
        return f"{member} is in {team}."


class Merge(ActionForm[Team]):
    name, button = "merge", "Merge into another team"
    hint = "Its members and uploads go to that team, and share its quota. This can't be undone."

    def prepare(self) -> None:
        others = self.subject.competition.teams.exclude(pk=self.subject.pk)
        self.fields["into"] = forms.ModelChoiceField(others)

    def act(self) -> str:
        carry_out(self.request, plan_merging(self.subject, self.cleaned_data["into"], self.by))
        return f"Merged {self.subject} into {self.cleaned_data['into']}."


class Extend(ActionForm[Team]):
    name, button = "extend", "Give an extension"

    closes = MomentField(
        label="Until",
        required=False,
        is_deadline=True,
        help_text="Leave empty to end the extension.",
    )

    def prepare(self) -> None:
        phases = self.subject.competition.phases.filter(published_at=None).exclude(closes_at=None)
        self.fields["phase"] = forms.ModelChoiceField(phases, to_field_name="slug")
        self.order_fields(["phase"])

    def facts(self) -> dict[str, str]:
        given = {each.phase_id: each.closes.in_words for each in self.subject.extensions.all()}
        phases = self.subject.competition.phases.exclude(closes_at=None)
        return {f"The extension in {phase}": given.get(phase.pk, "") for phase in phases}

    def act(self) -> str:
        closes = self.cleaned_data["closes"]
        extend(self.subject, self.cleaned_data["phase"], closes, self.by)
        return f"Extended to {closes.in_words}." if closes else "The usual deadline holds."


class FileForTeam(ActionForm[Team]):
    name, button = "file", "File an upload for it"
    hint = "Such as one that came by email. It is taken after the deadline too, and costs no quota."

    file = FilesField(allow_empty_file=True)
    phase = forms.ChoiceField()
    track = forms.ChoiceField(required=False)
    system = forms.CharField(required=False, max_length=100, label="System name")
    label_field = forms.CharField(
        required=False, max_length=200, help_text="Name it only if the site can't tell."
    )
    probability_field = forms.CharField(
        required=False, max_length=200, help_text="Name it only if the site can't tell."
    )

    def prepare(self) -> None:
        boards = boards_of(self.subject.competition)
        slugs = phase_and_track_slugs(
            [board for board in boards if board.phase.has_opened(timezone.now())]
        )
        self._offer("phase", slugs["phases"], "Pick one")
        self._offer("track", slugs["tracks"], "From the file")

    def _offer(self, name: str, slugs: list[str], empty_label: str) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", empty_label), *((slug, slug) for slug in slugs)]

    def act(self) -> str:
        data = dict(self.cleaned_data)
        file = from_uploads(data.pop("file"))
        system = data.pop("system")
        incoming = IncomingUpload(file, timezone.now(), UploadChoices(**data), system)
        submission = carry_out(self.request, plan_filing(self.subject, incoming, self.by))
        if submission.is_repeat:
            return f"No new upload was filed: that file is submission {submission.pk} already."
        return f"Filed as submission {submission.pk}."


class Disqualify(ActionForm[Team]):
    name, button = "disqualify", "Disqualify"
    hint = "It leaves the boards and can't upload. Nothing is deleted, and you can reinstate it."

    reason = forms.CharField(max_length=300, help_text="The team is told this.")

    def act(self) -> str:
        carry_out(self.request, plan_ruling(self.subject, self.cleaned_data["reason"], self.by))
        return f"{self.subject} is disqualified."


class Reinstate(ActionForm[Team]):
    name, button = "reinstate", "Reinstate"

    def act(self) -> str:
        carry_out(self.request, plan_ruling(self.subject, "", self.by))
        return f"{self.subject} is back on the boards."


class _AccountForm(ActionForm[Competition]):
    account = forms.CharField(label="Account name or email", max_length=254)


class Activate(_AccountForm):
    name, button = "activate", "Activate an account"
    hint = "For someone whose confirmation email never came."

    def act(self) -> str:
        account = account_named(self.cleaned_data["account"])
        activate(account, self.subject, self.by)
        return f"{account} can sign in."


class ResetLink(_AccountForm):
    name, button = "reset", "Make a password reset link"
    hint = "Whoever has the link gets the account, so send it to the address on file."

    def act(self) -> str:
        account = account_named(self.cleaned_data["account"])
        link = site_url(self.request) + issue_reset_link(account, self.subject, self.by)
        return f"For {account.email or account}, to use once within {LINK_DAYS} days: {link}"


PAGE_SIZE = 50


@organizing
def teams(request: UserRequest, competition: Competition) -> HttpResponse:
    actions = [Activate(request, competition), ResetLink(request, competition)]
    if run_posted_action(actions):
        return redirect("teams", competition.slug)
    search = printable(request.GET.get("q", "").strip()[:200])
    pages = Paginator(roster.find_teams(competition, search), PAGE_SIZE)
    context = {
        "actions": actions,
        "search": search,
        "waiting": roster.applicants(competition),
        "addresses": roster.members_with_email(competition),
        "page": pages.get_page(request.GET.get("page")),
    }
    return competition_page(request, competition, "organizing/teams.html", context)


@organizing
def team(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    found = lookups.team(competition, pk)
    ruling = Reinstate if found.disqualified_for else Disqualify
    form_classes = (
        Rename,
        EditProfile,
        Extend,
        FileForTeam,
        Move,
        Merge,
        ruling,
    )
    actions = [form_class(request, found) for form_class in form_classes]
    if run_posted_action(actions):
        # A merge deletes the team, and so may moving its last member.
        if lookups.team_exists(competition, pk):
            return redirect("organized_team", competition.slug, pk)
        return redirect("teams", competition.slug)
    members = roster.members_with_acceptances(found)
    context = {"shown": found, "members": members, "actions": actions}
    return competition_page(request, competition, "organizing/team.html", context)


@require_POST
@organizing
def decide_member(request: UserRequest, competition: Competition, pk: int) -> HttpResponse:
    """Approve or remove a person, according to the button that was pressed."""
    member = lookups.member(competition, pk)
    if "approve" in request.POST:
        with outcome_shown(request, f"{member} is approved."):
            carry_out(request, plan_approving(competition, [member], request.user))
    if "remove" in request.POST:
        with outcome_shown(request, f"{member} is removed."):
            carry_out(request, plan_removing_member(member, request.user))
    return redirect("teams", competition.slug)


@organizing
def export_contacts(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = roster.export_contacts(competition, request.user)
    return download(f"{competition.slug}.contacts.csv", [table.as_csv_file()])


@organizing
def export_teams(request: UserRequest, competition: Competition) -> HttpResponseBase:
    table = roster.export_teams(competition, request.user)
    return download(f"{competition.slug}.teams.csv", [table.as_csv_file()])
