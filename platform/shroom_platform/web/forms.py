"""Fields and helpers that the pages' forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.conf import settings
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, QueryDict

from shroom_platform.common.compression import NamedFile, from_uploads
from shroom_platform.common.forms import error_lines
from shroom_scoring import Problem, Refused


class Renderer(TemplatesSetting):
    form_template_name = "site/form.html"
    field_template_name = "site/field.html"


def posted(request: HttpRequest) -> QueryDict | None:
    """Return the data to bind a form to, or None unless the request is a POST."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Catch a refusal in the block, and add its problems to the form's errors."""
    try:
        yield
    except Refused as refused:
        for problem in refused.problems:
            form.add_error(None, problem.description)


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """A field that takes one or more files, and cleans to a list of them."""

    widget = _FilesInput

    def clean(self, value: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file) for file in value or [None]]


def refuse_if_invalid(form: forms.BaseForm) -> None:
    """Raise a form's errors as a refusal, for a reply that doesn't show the form."""
    if not form.is_valid():
        raise Refused(*(Problem(code="bad-request", text=text) for text in error_lines(form)))


class FileForm(forms.Form):
    """A form that takes one file, or several as if they were zipped."""

    file = FilesField(allow_empty_file=True)

    @property
    def upload_mb(self) -> int:
        return int(settings.LIMITS.upload_mb)

    def checked_uploads(self) -> list[Any]:
        """Return the uploads, or raise `Refused` if they are too large or a field is invalid."""
        refuse_if_invalid(self)
        uploads: list[Any] = self.cleaned_data["file"]
        settings.LIMITS.check_upload(sum(upload.size for upload in uploads))
        return uploads

    def checked_file(self) -> NamedFile:
        """Return the `checked_uploads` as one file."""
        return from_uploads(self.checked_uploads())
