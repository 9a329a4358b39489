"""The forms that check settings, whether they come from a page or from the competition file."""

import hashlib
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.db.models import QuerySet, TextChoices

from shroom_platform.common.editing import EditForm
from shroom_platform.common.fields import CountField, LongTextField, MomentField
from shroom_platform.common.packing import LONGEST_NAME, pack, stored_name
from shroom_platform.competitions.answers import fault_of_choices
from shroom_platform.competitions.description import Settings, describe
from shroom_platform.competitions.licences import OTHER_LICENCE
from shroom_platform.competitions.models import (
    SLUG_RULE,
    USUAL_STORAGE_MB,
    Announcement,
    Attachment,
    Bundle,
    Competition,
    Overall,
    Page,
    Phase,
    Question,
    QuestionType,
    Skipped,
    Track,
    is_slug,
)
from shroom_scoring.kinds.registry import kind_names
from shroom_scoring.problems import listing, quote

MARKDOWN = "In Markdown."


def _slug(label: str = "Short name", hint: str = "") -> forms.CharField:
    """Return a field for a slug. Unlike the model's, it has one message for every fault."""
    return forms.CharField(label=label, validators=[is_slug], help_text=hint or f"{SLUG_RULE}.")


def choice_field(default: TextChoices, label: str, hint: str = "") -> forms.TypedChoiceField:
    """Return a field for one of a setting's choices, which is `default` if none is sent."""
    return forms.TypedChoiceField(
        choices=type(default).choices,
        required=False,
        empty_value=default.value,
        label=label,
        help_text=hint,
    )


class SettingsForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    """Edits a competition or one of its parts. Fields are named as in the competition file."""

    key: ClassVar[str] = "slug"
    """The field that identifies the instance. It can't change once the instance is saved."""
    model_names: ClassVar[dict[str, str]] = {}
    """The model's name for each field that the competition file names differently."""

    def __init__(self, data: Any, instance: Any, files: Any = None) -> None:
        super().__init__(data, files, initial=describe(instance), instance=instance)
        self.fields[self.key].disabled = instance.pk is not None

    @classmethod
    def stored_in(cls, competition: Competition) -> QuerySet[Any]:
        """Return the competition's saved instances of this form's model."""
        stored: QuerySet[Any] = cls._meta.model.objects.filter(competition=competition)
        return stored

    @classmethod
    def new_in(cls, competition: Competition) -> Any:
        """Return an unsaved instance of this form's model that belongs to the competition."""
        return cls._meta.model(competition=competition)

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
        for name, value in self.cleaned_data.items():
            if isinstance(self.fields[name], MomentField):
                setattr(self.instance, f"{name}_at", value.instant if value else None)
                setattr(self.instance, f"{name}_zone", value.zone if value else "UTC")
            else:
                setattr(self.instance, self.model_names.get(name, name), value)
        return self.instance


class _NamesField(forms.CharField):
    """A list of names, written with commas or spaces between them."""

    def prepare_value(self, value: Any) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(self.prepare_value(value).replace(",", " ").split()))


class CompetitionForm(SettingsForm):
    model_names = {"launched": "is_launched"}

    slug = _slug(hint=f"For addresses and commands: {SLUG_RULE}.")
    kind = forms.ChoiceField(
        help_text="What systems judge. The first split that you import settles it.",
    )
    ranked_by = _NamesField(required=False)
    description = LongTextField(required=False, help_text=f"For the overview. {MARKDOWN}")
    terms = LongTextField(
        required=False, help_text=f"Each person accepts them before getting data. {MARKDOWN}"
    )
    launched = forms.BooleanField(
        required=False, help_text="Until it is launched, only its organizers can see it."
    )

    class Meta:
        model = Competition
        fields = [
            "slug",
            "title",
            "kind",
            "registration",
            "team_size",
            "team_storage_mb",
            "ranked_by",
            "notice",
            "contact",
            "description",
            "terms",
            "launched",
        ]
        field_classes = {"team_size": CountField, "team_storage_mb": CountField}
        labels = {"team_size": "Largest team", "team_storage_mb": "Storage for a team, in MB"}
        help_texts = {
            "team_size": "Leave empty for any size.",
            "team_storage_mb": f"For all its files. Leave empty for {USUAL_STORAGE_MB:,}.",
            "notice": "Shown above each page.",
            "contact": "An email address or a link by which anyone can reach you. It is public.",
        }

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
    model_names = {"split": "split_slug"}

    slug = _slug("Name", "Such as practice or evaluation.")
    split = _slug("Split", "Such as val or test. It can be imported later.")
    opens = MomentField(required=False, help_text="Its inputs are released then. Empty: a draft.")
    closes = MomentField(
        required=False, is_deadline=True, help_text="Includes that whole minute. Empty: never."
    )
    overall = choice_field(Overall.MEAN_SCORE, "Overall rank", "Where it has several tracks.")
    skipped = choice_field(Skipped.UNRANKED, "A skipped track", "In ranks, zero means last.")

    class Meta:
        model = Phase
        fields = [
            "slug",
            "split",
            "opens",
            "closes",
            "results",
            "counts",
            "daily_quota",
            "total_quota",
            "decimals",
            "overall",
            "skipped",
        ]
        field_classes = {"daily_quota": CountField, "total_quota": CountField}
        labels = {"counts": "Which entry counts"}
        help_texts = {
            "daily_quota": "For each team and track. A day ends in the deadline's zone.",
            "total_quota": "For each team and track. Empty: no limit.",
            "decimals": "Of the scores that participants get while gold is hidden. Empty: exact.",
        }


class PageForm(SettingsForm):
    slug = _slug(hint="For its address, such as faq.")
    text = LongTextField(help_text=MARKDOWN)

    class Meta:
        model = Page
        fields = ["slug", "title", "text"]


class _LinesField(LongTextField):
    """A list of texts, written one on each line."""

    def prepare_value(self, value: Any) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")

    def clean(self, value: Any) -> list[str]:
        lines = super().clean(self.prepare_value(value)).splitlines()
        return [" ".join(line.split()) for line in lines if line.strip()]


class QuestionForm(SettingsForm):
    slug = _slug(hint="Names its answers in exports and in the API, such as external-data.")
    type = choice_field(QuestionType.TEXT, "Type", "The report counts teams by all but text.")
    choices = _LinesField(
        required=False, rows=4, max_length=1_500, help_text="For a choice: one on each line."
    )

    class Meta:
        model = Question
        fields = ["slug", "text", "type", "choices"]
        labels = {"text": "Question"}

    def clean(self) -> Settings:
        data = self.cleaned_data
        if not self.errors and (fault := fault_of_choices(data["type"], data["choices"])):
            self.add_error("choices", fault)
        return super().clean()


class AnnouncementForm(SettingsForm):
    key = "title"

    text = LongTextField(help_text=f"{MARKDOWN} A new one is emailed too, if the site has email.")

    class Meta:
        model = Announcement
        fields = ["title", "text"]


class AttachmentForm(SettingsForm):
    key = "name"
    model_names = {"file": "packed"}

    file = forms.FileField(allow_empty_file=True)
    name = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="Leave empty for the file's own."
    )
    released = MomentField(required=False, help_text="Leave empty for at once.")

    class Meta:
        model = Attachment
        fields = ["file", "name", "released"]

    def __init__(self, data: Any, instance: Attachment, files: Any = None) -> None:
        super().__init__(data, instance, files)
        self.fields["file"].required = instance.pk is None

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


class BundleForm(SettingsForm):
    model_names = {"public": "is_public"}

    slug = _slug(hint="For its file's name, such as v1.")
    splits = _NamesField(
        help_text="With commas. Each goes in once it is released, and its labels once they are."
    )
    public = forms.BooleanField(
        required=False,
        label="Offer it without an account",
        help_text="Anyone can then get it without accepting the terms, from the archive too.",
    )
    licence_text = LongTextField(required=False, rows=2, help_text="Another licence, or a remark.")
    citation = LongTextField(required=False, rows=4, help_text="As BibTeX, or as plain text.")
    description = LongTextField(required=False, rows=4, help_text=f"For its data card. {MARKDOWN}")

    class Meta:
        model = Bundle
        fields = [
            *("slug", "splits", "public", "licence"),
            *("licence_text", "credit", "citation", "description"),
        ]
        help_texts = {"credit": "Who made the data."}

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
