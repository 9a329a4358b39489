"""The form that previews a competition file, and then applies it."""

from base64 import b64decode, b64encode
from typing import Any

from django import forms
from django.contrib import messages

from shroom_platform.common.packing import NamedFile, from_uploads, stored_name
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.competition_file import Applied, apply_file
from shroom_platform.web.actions import ActionForm

LARGEST_KEPT = 1_500_000
"""The most bytes that a page can send back in base64, within Django's limit on a form's fields."""


class ApplyFile(ActionForm[Competition | None]):
    """A browser can't send a chosen file twice, so the preview keeps it in a hidden field."""

    name, button = "apply", "Apply the file"
    hint = "A competition file, as exported from here. You see its changes before they are made."

    file = forms.FileField(label="TOML file", required=False)
    kept_name = forms.CharField(required=False, widget=forms.HiddenInput)
    kept_content = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("file"):
            self.toml = from_uploads([data["file"]])
            self._keep(self.toml)
        elif data.get("kept_name") and "kept_content" in data:
            try:
                self.toml = NamedFile(
                    stored_name(data["kept_name"]), b64decode(data["kept_content"])
                )
            except ValueError:
                self.add_error("file", "Choose the file again.")
        elif not self.errors:
            self.add_error("file", "Choose a file.")
        return data

    def _keep(self, file: NamedFile) -> None:
        kept = {"kept_name": "", "kept_content": ""}
        if len(file.content) <= LARGEST_KEPT:
            kept = {"kept_name": file.name, "kept_content": b64encode(file.content).decode()}
            self.fields["file"].help_text = "Leave it empty to go on with the file that you chose."
        self.data = {**dict(self.data.items()), **kept}

    def _apply(self, *, dry_run: bool) -> Applied:
        only = self.subject.slug if self.subject else ""
        return apply_file(self.toml, self.by, only=only, dry_run=dry_run)

    def consequences(self) -> list[str]:
        preview = self._apply(dry_run=True)
        if not preview.changes:
            return []
        return [*preview.changes, *(warning.description for warning in preview.warnings)]

    def act(self) -> str:
        self.applied = self._apply(dry_run=False)
        for warning in self.applied.warnings:
            messages.warning(self.request, warning.description)
        return f"Applied. Changes: {len(self.applied.changes)}; the audit log lists them."
