"""The import page, for admins and organizers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.access import permissions
from shroom_platform.organizing.imports.planning import ImportChoices
from shroom_platform.organizing.imports.staging import save_staged_import, stage_import
from shroom_platform.organizing.phases import PROBING_RISK
from shroom_platform.web import lookups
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


@signed_in
def import_splits(request: UserRequest) -> HttpResponse:
    own = [
        c for c in lookups.competitions(request.user) if permissions.can_organize(request.user, c)
    ]
    if not own and not permissions.is_admin(request.user):
        raise Http404
    form = ImportForm(posted(request), request.FILES or None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "competitions": own}
    status = 200
    if form.is_bound:
        try:
            file = form.checked_file()
            choices = ImportChoices(**{k: v for k, v in form.cleaned_data.items() if k != "file"})
            context["plan"], context["staged"] = stage_import(request.user, file, choices)
        except Refused as refused:
            context["problems"], status = refused.problems, status_of(refused)
    template = "datasets/_preview.html" if is_htmx(request) else "datasets/import.html"
    return render(request, template, context, status=status)


@require_POST
@signed_in
def save_import(request: UserRequest, pk: int) -> HttpResponse:
    staged = get_object_or_404(request.user.staged_imports, pk=pk)
    try:
        competition = save_staged_import(staged)
    except Refused as refused:
        messages.error(request, " ".join(problem.description for problem in refused.problems))
        return redirect("import")
    messages.success(request, f"Imported {staged.name}.")
    return redirect("splits", competition.slug)
