"""Form fields that check both the pages' forms and the competition file."""

from typing import Any

from django import forms

from shroom_platform.common.times import EXAMPLE, Moment
from shroom_scoring import Refused


def error_lines(form: forms.BaseForm) -> list[str]:
    """Return the form's errors as lines of text, each starting with its field's name."""
    return [f"{name}: {error}" for name, errors in form.errors.items() for error in errors]


class LongTextField(forms.CharField):
    def __init__(self, *, rows: int = 8, max_length: int = 100_000, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        """Return the text with LF line ends, so that a browser's CRLF doesn't count as a change."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NamesField(forms.CharField):
    """A list of names, written with commas or spaces between them."""

    def prepare_value(self, value: Any) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(self.prepare_value(value).replace(",", " ").split()))


class LinesField(LongTextField):
    """A list of texts, written one on each line."""

    def prepare_value(self, value: Any) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")

    def clean(self, value: Any) -> list[str]:
        lines = super().clean(self.prepare_value(value)).splitlines()
        return [" ".join(line.split()) for line in lines if line.strip()]


class MomentField(forms.Field):
    """A time with its zone, such as `2024-01-31 23:59 AoE`."""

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
