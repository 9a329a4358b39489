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
    USUAL_DAILY_QUOTA,
    USUAL_DECIMALS,
    USUAL_SHARE,
    Announcement,
    Attachment,
    Bundle,
    Competition,
    Counts,
    Page,
    Phase,
    Question,
    Results,
    Track,
)
from shroom_platform.competitions.names import OTHER_LICENCE
from shroom_platform.organizing.portions import default_rules_on, has_hidden_gold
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
        self.said = {key for key in data or () if data[key] not in (None, "")}
        """The settings that were given. A competition file can give one as `false`."""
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
    """Gives a new phase the defaults of its split for whatever rules are left empty."""

    model = Phase
    _DEFAULTS: ClassVar[dict[str, str]] = {
        "results": "A phase on hidden gold is blind by default, until results are published.",
        "counts": "By default, the last entry counts in a blind phase, and the best in others.",
        "public_share": f"Live scores cover this share of the split, by default {USUAL_SHARE}.",
        "daily_quota": f"Each team gets this many for each track, by default {USUAL_DAILY_QUOTA}.",
        "decimals": f"Participants' scores are rounded to this many, by default {USUAL_DECIMALS}.",
    }

    def __init__(self, data: Any, instance: Phase, files: Any = None) -> None:
        super().__init__(data, instance, files)
        if instance.pk is None:
            for key, hint in self._DEFAULTS.items():
                field, self.initial[key] = self.fields[key], None
                field.help_text = hint
                if isinstance(field, forms.TypedChoiceField):
                    field.empty_value = ""
                    field.choices = [("", "the default"), *field.choices]

    def clean(self) -> Settings:
        data, phase = super().clean(), self.instance
        if self.errors:
            return data
        filled = {}
        if phase.pk is None:
            defaults = default_rules_on(
                phase.competition, data["split"], data["slug"], data["results"]
            )
            filled = {key: value for key, value in defaults.items() if key not in self.said}
        data |= filled
        data["public_share"] = data["public_share"] or phase.public_share
        if self._picks_by_hidden_gold(data):
            if "counts" in self.said or not phase.shows_scores:
                text = (
                    "In a blind phase, the best entry is picked by the gold that decides, so luck "
                    "raises it with every upload. Give the phase a total_quota, or count the last."
                )
                self.add_error("counts", text)
            else:
                data["counts"] = filled["counts"] = Counts.LAST.value
        phase.filled_defaults = filled
        return data

    def _picks_by_hidden_gold(self, data: Settings) -> bool:
        """Whether the phase would newly count the best of unlimited blind uploads."""
        risky = {"results": Results.BLIND, "counts": Counts.BEST, "total_quota": None}
        is_new = self.instance.pk is None or any(self.initial[k] != v for k, v in risky.items())
        return (
            is_new
            and all(data[key] == value for key, value in risky.items())
            and has_hidden_gold(self.instance.competition, data["split"])
        )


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
