"""Creating a competition, its settings and organizers, its file, and the preview."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.accounts.users import account_named
from shroom_platform.common.packing import from_uploads
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.competition_file import apply_file, export_file
from shroom_platform.organizing.competitions import save_competition, set_organizers
from shroom_platform.organizing.forms import CompetitionForm
from shroom_platform.web import lookups
from shroom_platform.web.actions import ActionForm, acted
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, competition_page, download, organizing, signed_in
from shroom_platform.web.middleware import PREVIEWED


class ApplyFile(ActionForm[Competition | None]):
    name, button = "apply", "Apply the file"
    hint = "A competition file, as exported from here. Phases that it doesn't list are closed."

    file = forms.FileField(label="TOML file")

    def act(self) -> str:
        file, only = from_uploads([self.cleaned_data["file"]]), self.subject and self.subject.slug
        self.applied = apply_file(file, self.by, only=only or "")
        for warning in self.applied.warnings:
            messages.warning(self.request, warning.description)
        return f"Applied. Changes: {len(self.applied.changes)}; the audit log lists them."


class AddOrganizer(ActionForm[Competition]):
    name, button = "add-organizer", "Add an organizer"
    hint = "They will see all gold and uploads of this competition, and of no other."

    account = forms.CharField(label="Account name or email", max_length=254)

    def act(self) -> str:
        account = account_named(self.cleaned_data["account"])
        set_organizers(self.subject, [*self.subject.organizers.all(), account], self.by)
        return f"{account} is an organizer."


class RemoveOrganizer(ActionForm[Competition]):
    name, button = "remove-organizer", "Remove an organizer"

    def prepare(self) -> None:
        self.fields["account"] = forms.ModelChoiceField(self.subject.organizers.all())

    def act(self) -> str:
        account = self.cleaned_data["account"]
        set_organizers(self.subject, self.subject.organizers.exclude(pk=account.pk), self.by)
        return f"{account} is no longer an organizer."


def _settings_form(request: UserRequest, competition: Competition) -> CompetitionForm:
    return CompetitionForm(None if "action" in request.POST else posted(request), competition)


def _saved(request: UserRequest, form: CompetitionForm) -> bool:
    if form.is_valid():
        with refusals_shown_on(form):
            save_competition(form.changed_thing(), request.user)
            messages.success(request, "Saved.")
            return True
    return False


@signed_in
def create(request: UserRequest) -> HttpResponse:
    if not permissions.is_admin(request.user):
        raise Http404
    form, from_file = (
        _settings_form(request, Competition(is_launched=False)),
        ApplyFile(request, None),
    )
    if _saved(request, form):
        return redirect("organize", form.thing.slug)
    if acted([from_file]):
        return redirect("organize", from_file.applied.competition.slug)
    return render(request, "organizing/create.html", {"form": form, "actions": [from_file]})


@organizing
def settings(request: UserRequest, competition: Competition) -> HttpResponse:
    form = _settings_form(request, Competition.objects.get(pk=competition.pk))
    actions = [each(request, competition) for each in (AddOrganizer, RemoveOrganizer)]
    from_file = ApplyFile(request, competition)
    if _saved(request, form) or acted([*actions, from_file]):
        is_out = not request.user.is_superuser and request.user not in competition.organizers.all()
        return redirect("home") if is_out else redirect("settings", competition.slug)
    context = {"form": form, "actions": actions, "from_file": from_file}
    return competition_page(request, competition, "organizing/settings.html", context)


@organizing
def export(request: UserRequest, competition: Competition) -> HttpResponseBase:
    return download(f"{competition.slug}.toml", [export_file(competition).encode()])


@require_POST
@signed_in
def preview(request: UserRequest, slug: str) -> HttpResponse:
    """Start or end seeing the competition as a participant does."""
    competition = lookups.competition(request.user, slug)
    if not permissions.is_organizer(request.user, competition):
        raise Http404
    if "end" in request.POST:
        request.session.pop(PREVIEWED, None)
        return redirect("organize", slug)
    request.session[PREVIEWED] = competition.pk
    return redirect(competition)
