"""The forms that check settings, whether they come from a page or from the competition file."""

import hashlib
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.db.models import QuerySet

from shroom_platform.common.compression import pack, stored_name
from shroom_platform.common.declarations import Settings, describe, settings_of
from shroom_platform.common.forms import EditForm
from shroom_platform.competitions.answers import fault_of_choices
from shroom_platform.competitions.models import (
    Announcement,
    Attachment,
    Bundle,
    Competition,
    Page,
    Phase,
    Question,
    Track,
)
from shroom_platform.competitions.names import OTHER_LICENCE
from shroom_scoring.kinds.registry import kind_names
from shroom_scoring.problems import listing, quote


class SettingsForm(EditForm):
    """Edits the settings that a model declares. A subclass adds the checks that span several."""

    model: ClassVar[Any]
    key: ClassVar[str] = "slug"
    """The field that identifies the instance. It can't change once the instance is saved."""

    def __init__(self, data: Any, instance: Any, files: Any = None) -> None:
        super().__init__(data, files, initial=describe(instance))
        self.instance = instance
        for key, setting in settings_of(instance).items():
            self.fields[key] = setting.form_field(instance)
        self.fields[self.key].disabled = instance.pk is not None

    @classmethod
    def stored_in(cls, competition: Competition) -> QuerySet[Any]:
        """Return the competition's saved instances of this form's model."""
        stored: QuerySet[Any] = cls.model.objects.filter(competition=competition)
        return stored

    @classmethod
    def new_in(cls, competition: Competition) -> Any:
        """Return an unsaved instance of this form's model that belongs to the competition."""
        return cls.model(competition=competition)

    def siblings(self) -> QuerySet[Any]:
        """Return the instances among which the key must be unique."""
        return self.stored_in(self.instance.competition)

    def clean(self) -> Settings:
        name = self.cleaned_data.get(self.key)
        if (
            name
            and self.siblings().exclude(pk=self.instance.pk).filter(**{self.key: name}).exists()
        ):
            self.add_error(self.key, f"{quote(name)} is taken.")
        return self.cleaned_data

    def changed_instance(self) -> Any:
        """Return the instance with the new settings, for a domain function to save."""
        for key, setting in settings_of(self.instance).items():
            if key in self.cleaned_data:
                setting.store_in(self.instance, self.cleaned_data[key])
        return self.instance


class CompetitionForm(SettingsForm):
    model = Competition

    def __init__(self, data: Any, instance: Competition, files: Any = None) -> None:
        super().__init__(data, instance, files)
        kinds = sorted({*kind_names(), instance.task.kind_name})
        self.fields["kind"].choices = [(name, name) for name in kinds]  # type: ignore[attr-defined]
        usual = ", then ".join(metric.name for metric in instance.kind.metrics.ranking)
        self.fields["ranked_by"].help_text = f"Metrics, with commas. Leave empty for {usual}."

    def siblings(self) -> QuerySet[Competition]:
        return Competition.objects.all()

    def clean(self) -> Settings:
        if kind_name := self.cleaned_data.pop("kind", None):
            self.instance.choose_kind(kind_name)
            known = [metric.name for metric in self.instance.kind.metrics]
            chosen = self.cleaned_data.get("ranked_by", ())
            if unknown := [name for name in chosen if name not in known]:
                self.add_error("ranked_by", f"{listing(unknown)} is not one of {listing(known)}.")
        return super().clean()


class PhaseForm(SettingsForm):
    model = Phase


class PageForm(SettingsForm):
    model = Page


class QuestionForm(SettingsForm):
    model = Question

    def clean(self) -> Settings:
        data = self.cleaned_data
        if not self.errors and (fault := fault_of_choices(data["type"], data["choices"])):
            self.add_error("choices", fault)
        return super().clean()


class AnnouncementForm(SettingsForm):
    model, key = Announcement, "title"


class AttachmentForm(SettingsForm):
    model, key = Attachment, "name"

    file = forms.FileField(allow_empty_file=True)

    def __init__(self, data: Any, instance: Attachment, files: Any = None) -> None:
        super().__init__(data, instance, files)
        self.fields["file"].required = instance.pk is None
        self.fields["name"].required = False

    def facts(self) -> dict[str, str]:
        return {"The file's checksum": hashlib.sha256(self.instance.packed).hexdigest()[:12]}

    def clean(self) -> Settings:
        data = self.cleaned_data
        if upload := data.pop("file", None):
            if upload.size > settings.LIMITS.upload_mb * 2**20:
                self.add_error("file", f"A file may hold {settings.LIMITS.upload_mb} MB.")
            data["name"] = stored_name(data.get("name") or upload.name)
            data["file"] = pack(upload.read())
        return super().clean()

    def changed_instance(self) -> Any:
        self.instance.packed = self.cleaned_data.get("file", self.instance.packed)
        return super().changed_instance()


class BundleForm(SettingsForm):
    model = Bundle

    def clean_splits(self) -> list[str]:
        names: list[str] = self.cleaned_data["splits"]
        tracks = Track.objects.filter(competition=self.instance.competition_id)
        imported = sorted(set(tracks.values_list("splits__slug", flat=True)) - {None})
        if not names:
            raise forms.ValidationError("Name at least one, such as test.")
        # A competition file may come before any data, and then there is nothing to compare with.
        if imported and (unknown := [name for name in names if name not in imported]):
            raise forms.ValidationError(f"{listing(unknown)} is not one of {listing(imported)}.")
        return names

    def clean(self) -> Settings:
        data = self.cleaned_data
        if data.get("licence") == OTHER_LICENCE and not data.get("licence_text"):
            self.add_error("licence_text", "Write the licence here, or pick another.")
        return super().clean()


CONTENT_FORMS: dict[str, type[SettingsForm]] = {
    "pages": PageForm,
    "announcements": AnnouncementForm,
    "files": AttachmentForm,
    "questions": QuestionForm,
    "bundles": BundleForm,
}
"""The form for each sort of content, by its name in URLs and in the competition file."""
