"""The organizers' pages of a competition: its dashboard, settings, file, content and preview."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.accounts.users import account_named
from shroom_platform.common.compression import from_uploads
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.competition_file import export_file, plan_file
from shroom_platform.organizing.competition_plans import (
    plan_removing_competition,
    plan_saving_competition,
)
from shroom_platform.organizing.competitions import (
    plan_adding_organizer,
    remove_organizer,
)
from shroom_platform.organizing.content import plan_deleting_content, plan_saving_content
from shroom_platform.organizing.dashboard import dashboard_of
from shroom_platform.organizing.forms import CONTENT_FORMS, CompetitionForm
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, download, organizing, signed_in
from shroom_platform.web.middleware import PREVIEWED
from shroom_platform.web.organizing import lookups
from shroom_platform.web.plans import carry_out


@organizing
def dashboard(request: UserRequest, competition: Competition) -> HttpResponse:
    context = {"dashboard": dashboard_of(request.user, competition)}
    return competition_page(request, competition, "organizing/dashboard.html", context)


class AddOrganizer(ActionForm[Competition]):
    name, button = "add-organizer", "Add an organizer"
    hint = "They will see all gold and uploads of this competition, and of no other."

    account = forms.CharField(label="Account name or email", max_length=254)

    def act(self) -> str:
        account = account_named(self.cleaned_data["account"])
        carry_out(self.request, plan_adding_organizer(self.subject, account, self.by))
        return f"{account} is an organizer."


class RemoveOrganizer(ActionForm[Competition]):
    name, button = "remove-organizer", "Remove an organizer"

    def prepare(self) -> None:
        self.fields["account"] = forms.ModelChoiceField(self.subject.organizers.all())

    def act(self) -> str:
        account = self.cleaned_data["account"]
        remove_organizer(self.subject, account, self.by)
        return f"{account} is no longer an organizer."


class RemoveCompetition(ActionForm[Competition]):
    name, button = "remove-competition", "Remove the competition"
    hint = "For one that was made by mistake. One with uploads, results or votes stays."

    def act(self) -> str:
        carry_out(self.request, plan_removing_competition(self.subject, self.by))
        return f"Removed {self.subject}."


class ApplyFile(ActionForm[Competition | None]):
    name, button = "apply", "Apply the file"
    hint = "A competition file, as exported from here. You see its changes before they are made."

    file = forms.FileField(label="TOML file")

    def act(self) -> str:
        only = self.subject.slug if self.subject else ""
        plan = plan_file(from_uploads([self.cleaned_data["file"]]), self.by, only=only)
        self.applied = carry_out(self.request, plan, always_shown=bool(plan.effects.changes))
        for warning in self.applied.warnings:
            messages.warning(self.request, warning.description)
        return f"Applied. Changes: {len(self.applied.changes)}; the audit log lists them."


def _settings_form(request: UserRequest, competition: Competition) -> CompetitionForm:
    """Return the settings form, which stays unbound if another form of the page was posted."""
    data = None if "action" in request.POST else posted(request)
    return CompetitionForm(data, competition)


def _saved(request: UserRequest, form: CompetitionForm) -> bool:
    """Save the settings if the form is valid, and return whether they were saved."""
    if form.is_valid():
        with refusals_shown_on(form):
            carry_out(request, plan_saving_competition(form.changed_instance(), request.user))
            messages.success(request, "Saved.")
            return True
    return False


@signed_in
def create(request: UserRequest) -> HttpResponse:
    form = _settings_form(request, lookups.new_competition(request.user))
    from_file = ApplyFile(request, None)
    if _saved(request, form):
        return redirect("organize", form.instance.slug)
    if run_posted_action([from_file]):
        return redirect("organize", from_file.applied.competition.slug)
    return render(request, "organizing/create.html", {"form": form, "actions": [from_file]})


@organizing
def settings(request: UserRequest, competition: Competition) -> HttpResponse:
    form = _settings_form(request, lookups.editable_copy(competition))
    actions = [AddOrganizer(request, competition), RemoveOrganizer(request, competition)]
    from_file = ApplyFile(request, competition)
    is_admin = permissions.is_admin(request.user)
    removal = [RemoveCompetition(request, competition)] if is_admin else []
    if _saved(request, form) or run_posted_action([*actions, from_file, *removal]):
        # The competition may be gone now, or the user no longer its organizer.
        if lookups.is_still_organized(request.user, competition):
            return redirect("settings", competition.slug)
        return redirect("home")
    context = {"form": form, "actions": actions, "from_file": from_file, "removal": removal}
    return competition_page(request, competition, "organizing/settings.html", context)


@organizing
def export(request: UserRequest, competition: Competition) -> HttpResponseBase:
    return download(f"{competition.slug}.toml", [export_file(competition).encode()])


@require_POST
@signed_in
def preview(request: UserRequest, slug: str) -> HttpResponse:
    """Start or end an organizer's preview of the competition as a participant sees it.

    It can't use `organizing`, which turns an organizer away while the preview lasts.
    """
    competition = lookups.previewable_competition(request.user, slug)
    if "end" in request.POST:
        request.session.pop(PREVIEWED, None)
        goal = request.POST.get("next", "")
        is_here = goal.startswith("/") and url_has_allowed_host_and_scheme(goal, None)
        return redirect(goal) if is_here else redirect("organize", slug)
    request.session[PREVIEWED] = competition.pk
    return redirect(competition)


_SECTIONS = {
    "pages": ("page", "Further pages, such as an FAQ. The overview links to them."),
    "announcements": ("announcement", "Shown on the overview, newest first."),
    "files": ("file", "A participant kit, say. Each can wait for a release time."),
    "questions": ("question", "Asked with each upload. Teams can answer after the deadline too."),
    "bundles": ("bundle", "A data release, with its card, licence and citation. It is under Data."),
}
"""For each sort of content, its name in the singular and a hint."""


@organizing
def content(request: UserRequest, competition: Competition) -> HttpResponse:
    sections = [
        (name, *_SECTIONS[name], form.stored_in(competition))
        for name, form in CONTENT_FORMS.items()
    ]
    return competition_page(request, competition, "organizing/content.html", {"sections": sections})


@organizing
def edit_content(
    request: UserRequest, competition: Competition, section: str, pk: int | None = None
) -> HttpResponse:
    instance = lookups.content(competition, section, pk)
    is_new = pk is None
    noun, _ = _SECTIONS[section]
    form = CONTENT_FORMS[section](posted(request), instance, request.FILES or None)
    if not is_new and "delete" in request.POST and not form.conflicts:
        carry_out(request, plan_deleting_content(instance, request.user))
        messages.success(request, f"Deleted the {noun}.")
    elif form.is_valid():
        carry_out(request, plan_saving_content(form.changed_instance(), request.user))
        messages.success(request, f"Saved the {noun}.")
    else:
        title = f"A new {noun}" if is_new else f"The {noun} {instance}"
        context = {"form": form, "title": title, "can_delete": not is_new}
        return competition_page(request, competition, "organizing/edit.html", context)
    return redirect("content", competition.slug)
