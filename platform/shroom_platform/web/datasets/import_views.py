"""The import page, for admins and organizers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.common.editing import EditForm
from shroom_platform.datasets.models import StagedImport
from shroom_platform.organizing.imports.planning import ImportChoices, Plan
from shroom_platform.organizing.imports.staging import (
    preview_again,
    save_staged_import,
    stage_import,
)
from shroom_platform.organizing.phases import PROBING_RISK
from shroom_platform.web.datasets import lookups
from shroom_platform.web.forms import FileForm, posted
from shroom_platform.web.http import UserRequest, is_htmx, signed_in, status_of
from shroom_scoring import Refused


class ImportForm(FileForm):
    competition = forms.CharField(
        help_text="A short name, such as shroom-2024. For an admin, it is created if it is new.",
        widget=forms.TextInput({"list": "competitions"}),
    )
    split = forms.CharField(required=False, help_text="Leave empty to go by the file's name.")
    track = forms.CharField(required=False, help_text="Leave empty to go by the file's name.")
    open = forms.BooleanField(
        required=False,
        label="Open to participants at once, even with hidden gold",
        help_text=PROBING_RISK,
    )
    replace = forms.BooleanField(
        required=False,
        label="Replace the loaded split",
        help_text="Otherwise gold and inputs are joined to what is loaded, by id.",
    )

    def choices(self) -> ImportChoices:
        options = {name: value for name, value in self.cleaned_data.items() if name != "file"}
        return ImportChoices(**options)


class SavingForm(EditForm):
    """The button under a preview."""

    def __init__(self, data: QueryDict | None, plan: Plan) -> None:
        super().__init__(data)
        self.plan = plan

    def facts(self) -> dict[str, str]:
        return self.plan.facts()


@signed_in
def import_splits(request: UserRequest) -> HttpResponse:
    """Show the import form, and the preview of a file that was posted to it."""
    form = ImportForm(posted(request), request.FILES or None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form}
    status = 200
    if form.is_bound:
        try:
            file = form.checked_file()
            plan, staged = stage_import(request.user, file, form.choices())
            context |= {"plan": plan, "staged": staged, "saving": SavingForm(None, plan)}
        except Refused as refused:
            context["problems"] = refused.problems
            status = status_of(refused)
    return _page(request, context, status)


def _page(request: UserRequest, context: dict[str, Any], status: int) -> HttpResponse:
    context["competitions"] = lookups.import_targets(request.user)
    template = "datasets/_preview.html" if is_htmx(request) else "datasets/import.html"
    return render(request, template, context, status=status)


@require_POST
@signed_in
def save_import(request: UserRequest, pk: int) -> HttpResponse:
    """Save an import that the user has previewed."""
    staged = lookups.staged_import(request.user, pk)
    try:
        competition = save_staged_import(staged)
    except Refused as refused:
        return _page(request, _newer_preview(request, staged, refused), status_of(refused))
    messages.success(request, f"Imported {staged.name}.")
    return redirect("splits", competition.slug)


def _newer_preview(request: UserRequest, staged: StagedImport, refused: Refused) -> dict[str, Any]:
    """Return the context that shows why saving was refused, and what it would do now."""
    context: dict[str, Any] = {"form": ImportForm(initial=staged.choices), "staged": staged}
    try:
        plan = preview_again(staged)
    except Refused as now_refused:
        return context | {"problems": now_refused.problems}
    saving = SavingForm(request.POST, plan)
    return context | {"problems": refused.problems, "plan": plan, "saving": saving}
