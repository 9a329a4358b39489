"""The forms of the import page."""

from django import forms

from shroom_platform.organizing.imports.planning import ImportChoices
from shroom_platform.organizing.phases import PROBING_RISK
from shroom_platform.web.forms import FileForm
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
        help_text=PROBING_RISK,
    )
    replace = forms.BooleanField(
        required=False,
        label="Replace the loaded split",
        help_text="Otherwise gold and inputs are joined to what is loaded, by id.",
    )
    skip_broken_rows = forms.BooleanField(
        required=False,
        label="Leave out broken rows",
        help_text="Those that can't be read, or have no id of their own. The preview names them.",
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
