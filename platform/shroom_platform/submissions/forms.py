"""What may come with an upload, from a page or through the API."""

import json
from dataclasses import fields
from datetime import datetime

from django import forms

from shroom_platform.site.forms import FileForm
from shroom_platform.submissions.checking import Choices
from shroom_platform.submissions.uploading import Sending
from shroom_scoring.files.cells import storable


class UploadForm(FileForm):
    phase = forms.CharField(required=False, max_length=50)
    track = forms.CharField(required=False, max_length=50)
    label_field = forms.CharField(required=False, max_length=200)
    probability_field = forms.CharField(required=False, max_length=200)
    system = forms.CharField(required=False, max_length=100, label="System name")
    description = forms.CharField(
        required=False, max_length=5_000, widget=forms.Textarea({"rows": 2})
    )
    answers = forms.CharField(required=False, max_length=20_000)

    def clean_answers(self) -> dict[str, str]:
        try:
            answers = json.loads(self.cleaned_data["answers"] or "{}")
        except (ValueError, RecursionError):
            answers = None
        if not isinstance(answers, dict) or not all(isinstance(a, str) for a in answers.values()):
            raise forms.ValidationError('Give a JSON object of texts, such as {"team-size": "3"}.')
        return dict(storable(answers))

    def sending(self, received_at: datetime) -> Sending:
        """Raises `Refused` if a field is invalid."""
        file, data = self.checked_file(), self.cleaned_data
        choices = Choices(**{field.name: data[field.name] for field in fields(Choices)})
        return Sending(
            file, received_at, choices, data["system"], data["description"], data["answers"]
        )
