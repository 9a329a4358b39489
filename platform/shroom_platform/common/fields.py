"""Form fields that pages and the competition file are both checked by."""

from typing import Any

from django import forms

from shroom_platform.common.times import EXAMPLE, Moment
from shroom_scoring import Refused


def faults_of(form: forms.BaseForm) -> list[str]:
    """Its errors, for a place that doesn't show the form."""
    return [f"{name}: {error}" for name, errors in form.errors.items() for error in errors]


class LongTextField(forms.CharField):
    def __init__(self, *, rows: int = 8, max_length: int = 100_000, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        """A browser sends CRLF, which must not make the same text another."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CountField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, min_value=1, max_value=1_000_000, **options)


class MomentField(forms.Field):
    def __init__(self, *, is_deadline: bool = False, **options: Any) -> None:
        super().__init__(widget=forms.TextInput({"placeholder": EXAMPLE}), **options)
        self.is_deadline = is_deadline

    def to_python(self, value: Any) -> Moment | None:
        if not (text := str(value or "").strip()):
            return None
        try:
            return Moment.parse(text, is_deadline=self.is_deadline)
        except Refused as refused:
            raise forms.ValidationError(str(refused)) from None
