"""The import page and its forms, for admins and organizers."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from shroom_platform.common.plans import Unconfirmed
from shroom_platform.competitions.models import LEAST_SHARE, USUAL_SHARE, Competition
from shroom_platform.datasets.images.store import images_of
from shroom_platform.datasets.models import Split, StagedImport
from shroom_platform.organizing.imports.preview import Import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.organizing.imports.uploads import (
    keep_file,
    needs_mapping,
    plan_staged,
    read_staged,
)
from shroom_platform.web.datasets import lookups
from shroom_platform.web.forms import FileForm, posted
from shroom_platform.web.http import UserRequest, is_htmx, signed_in, status_of
from shroom_platform.web.plans import carry_out
from shroom_scoring import Refused
from shroom_scoring.files.encoding import decode
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import Task, parse_task


class ImportChoicesForm(forms.Form):
    competition = forms.CharField(
        help_text="A short name, such as shroom-2024. For an admin, it is created if it is new.",
        widget=forms.TextInput({"list": "competitions"}),
    )
    split = forms.CharField(required=False, help_text="Leave empty to go by the file's name.")
    track = forms.CharField(required=False, help_text="Leave empty to go by the file's name.")
    open = forms.BooleanField(
        required=False,
        label="Open to participants at once, even with hidden gold",
        help_text="This also launches the competition.",
    )
    public_share = forms.FloatField(
        required=False,
        min_value=LEAST_SHARE,
        max_value=1,
        help_text=f"Live scores cover this share of hidden gold: {USUAL_SHARE}, or 1 for all.",
    )
    replace = forms.BooleanField(
        required=False,
        label="Replace the loaded split",
        help_text="Otherwise gold and inputs are joined to what is loaded, by id.",
    )
    only_given_rows = forms.BooleanField(
        required=False,
        label="Correct only the rows given",
        help_text="The loaded split's other rows stay as they are.",
    )
    skip_broken_rows = forms.BooleanField(
        required=False,
        label="Leave out broken rows",
        help_text="A row is broken if it can't be read, or lacks a label or a unique id.",
    )

    def choices(self) -> ImportChoices:
        return ImportChoices(
            **{name: self.cleaned_data[name] for name in ImportChoicesForm.base_fields}
        )


class ImportForm(ImportChoicesForm, FileForm):
    task_file = forms.FileField(
        required=False, help_text="If you have one for these files, such as from another edition."
    )

    def task(self) -> Task | None:
        """Return the task in the task file, if one was sent, or raise `Refused` with its faults."""
        if upload := self.cleaned_data["task_file"]:
            return parse_task(decode(upload.read(), Findings()), upload.name)
        return None


@signed_in
def import_splits(request: UserRequest) -> HttpResponse:
    """Show the import form, and the preview of a file that was posted to it."""
    form = ImportForm(posted(request), request.FILES or None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form}
    status = 200
    if form.is_bound:
        try:
            file, task = form.checked_file(), form.task()
            staged = context["staged"] = keep_file(request.user, file, form.choices(), task)
            importing = None if "map" in request.POST else _read_unless_unknown(staged)
            if importing is None:
                return redirect("map_columns", staged.pk)
            context |= preview_context(importing, staged)
        except Refused as refused:
            context["problems"] = refused.problems
            status = status_of(refused)
    return _page(request, context, status)


def _read_unless_unknown(staged: StagedImport) -> Import | None:
    """Read the import, or return None if the file's columns have to be mapped first."""
    try:
        return read_staged(staged)
    except Refused as refused:
        if not staged.choices["task"] and needs_mapping(refused, staged.choices["competition"]):
            return None
        raise


def preview_context(importing: Import, staged: StagedImport) -> dict[str, Any]:
    """Return the context of `datasets/_plan.html`, and of the button that saves the import."""
    return {"importing": importing, "staged": staged, "plan": plan_staged(staged, importing)}


def _page(request: UserRequest, context: dict[str, Any], status: int) -> HttpResponse:
    context["competitions"] = lookups.import_targets(request.user)
    template = "datasets/_preview.html" if is_htmx(request) else "datasets/import.html"
    return render(request, template, context, status=status)


@require_POST
@signed_in
def save_import(request: UserRequest, pk: int) -> HttpResponse:
    """Save an import that the user has previewed."""
    staged = lookups.staged_import(request.user, pk)
    context: dict[str, Any] = {"form": ImportForm(initial=staged.choices), "has_changed": True}
    try:
        with suppress(Unconfirmed):
            plan = plan_staged(staged, read_staged(staged))
            return after_import(request, carry_out(request, plan, always_shown=True), staged.name)
        # The file is read again, so that its warnings take in whatever has changed.
        return _page(request, context | preview_context(read_staged(staged), staged), 422)
    except Refused as refused:
        return _page(request, context | {"problems": refused.problems}, status_of(refused))


def after_import(request: UserRequest, competition: Competition, name: str) -> HttpResponse:
    """Say that a file was imported, and go on to its images if any are missing."""
    splits = Split.objects.of(competition)
    if competition.kind.schema.has_images and any(images_of(split).missing for split in splits):
        messages.success(request, f"Imported {name}. Now add the images that it names.")
        return redirect("images", competition.slug)
    messages.success(request, f"Imported {name}.")
    return redirect("splits", competition.slug)
