"""What each setting may be. The pages and the competition file are both checked by these."""

from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.db.models import Model

from shroom_platform.common.fields import CountField, LongTextField, MomentField
from shroom_platform.common.packing import LONGEST_NAME, pack, stored_name
from shroom_platform.competitions.description import Settings, describe
from shroom_platform.competitions.models import (
    SLUG_RULE,
    Announcement,
    Attachment,
    Competition,
    Counts,
    Page,
    Phase,
    Question,
    Registration,
    Results,
    is_slug,
)
from shroom_scoring.kinds import KINDS
from shroom_scoring.problems import listing, quote

MARKDOWN = "In Markdown."


def _slug(label: str = "Short name", hint: str = "") -> forms.CharField:
    return forms.CharField(label=label, validators=[is_slug], help_text=hint or f"{SLUG_RULE}.")


class SettingsForm(forms.Form):
    """Edits one thing. Its fields are named as `describe` names that thing's settings."""

    model: ClassVar[type[Model]]
    key: ClassVar[str] = "slug"
    """The field that tells it from the competition's others. It is fixed once it is saved."""
    attributes: ClassVar[dict[str, str]] = {}
    """Where the model has another name."""

    def __init__(self, data: Any, thing: Any, files: Any = None) -> None:
        super().__init__(data, files, initial=describe(thing))
        self.thing = thing
        self.fields[self.key].disabled = thing.pk is not None

    def clean(self) -> Settings:
        others = self.model._default_manager.exclude(pk=self.thing.pk)
        if self.model is not Competition:
            others = others.filter(competition=self.thing.competition)
        name = self.cleaned_data.get(self.key)
        if name and others.filter(**{self.key: name}).exists():
            self.add_error(self.key, f"{quote(name)} is taken.")
        return self.cleaned_data

    def changed_thing(self) -> Any:
        """With the new settings, and not yet saved."""
        for name, value in self.cleaned_data.items():
            if isinstance(self.fields[name], MomentField):
                setattr(self.thing, f"{name}_at", value and value.instant)
                setattr(self.thing, f"{name}_zone", value.zone if value else "UTC")
            else:
                setattr(self.thing, self.attributes.get(name, name), value)
        return self.thing


class _NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> str:
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(self.prepare_value(value).replace(",", " ").split()))


class CompetitionForm(SettingsForm):
    model = Competition
    attributes = {"kind": "kind_name", "launched": "is_launched"}

    slug = _slug(hint=f"For addresses and commands: {SLUG_RULE}.")
    title = forms.CharField(max_length=120)
    kind = forms.ChoiceField(
        choices=[(name, name) for name in sorted(KINDS)],
        help_text="What systems judge. The first split that you import settles it.",
    )
    registration = forms.ChoiceField(choices=Registration.choices)
    team_size = CountField(label="Largest team", help_text="Leave empty for any size.")
    ranked_by = _NamesField(required=False)
    notice = forms.CharField(required=False, max_length=400, help_text="Shown above each page.")
    description = LongTextField(required=False, help_text=f"For the overview. {MARKDOWN}")
    terms = LongTextField(
        required=False, help_text=f"Each person accepts them before getting data. {MARKDOWN}"
    )
    launched = forms.BooleanField(
        required=False, help_text="Until it is launched, only its organizers can see it."
    )

    def __init__(self, data: Any, thing: Competition, files: Any = None) -> None:
        super().__init__(data, thing, files)
        usual = ", then ".join(metric.name for metric in thing.kind.ranking)
        self.fields["ranked_by"].help_text = f"Metrics, with commas. Leave empty for {usual}."

    def clean(self) -> Settings:
        if kind := KINDS.get(self.cleaned_data.get("kind", "")):
            known = [metric.name for metric in kind.metrics]
            if unknown := [n for n in self.cleaned_data.get("ranked_by", ()) if n not in known]:
                self.add_error("ranked_by", f"{listing(unknown)} is not one of {listing(known)}.")
        return super().clean()


class PhaseForm(SettingsForm):
    model = Phase
    attributes = {"split": "split_slug"}

    slug = _slug("Name", "Such as practice or evaluation.")
    split = _slug("Split", "Such as val or test. It can be imported later.")
    opens = MomentField(required=False, help_text="Its inputs are released then. Empty: a draft.")
    closes = MomentField(
        required=False, is_deadline=True, help_text="Includes that whole minute. Empty: never."
    )
    results = forms.ChoiceField(choices=Results.choices)
    counts = forms.ChoiceField(label="Which entry counts", choices=Counts.choices)
    daily_quota = CountField(
        help_text="For each team and track. A day ends in the deadline's zone."
    )
    total_quota = CountField(help_text="For each team and track. Empty: no limit.")


class PageForm(SettingsForm):
    model = Page

    slug = _slug(hint="For its address, such as faq.")
    title = forms.CharField(max_length=120)
    text = LongTextField(help_text=MARKDOWN)


class QuestionForm(SettingsForm):
    model = Question

    slug = _slug(hint="Names its answers in exports and in the API, such as external-data.")
    text = forms.CharField(label="Question", max_length=300)


class AnnouncementForm(SettingsForm):
    model = Announcement
    key = "title"

    title = forms.CharField(max_length=120)
    text = LongTextField(help_text=f"{MARKDOWN} A new one is emailed too, if the site has email.")


class AttachmentForm(SettingsForm):
    model = Attachment
    key = "name"
    attributes = {"file": "packed"}

    file = forms.FileField(allow_empty_file=True)
    name = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="Leave empty for the file's own."
    )
    released = MomentField(required=False, help_text="Leave empty for at once.")

    def __init__(self, data: Any, thing: Attachment, files: Any = None) -> None:
        super().__init__(data, thing, files)
        self.fields["file"].required = thing.pk is None

    def clean(self) -> Settings:
        data = self.cleaned_data
        if upload := data.pop("file", None):
            if upload.size > settings.LIMITS.upload_mb * 2**20:
                self.add_error("file", f"A file may hold {settings.LIMITS.upload_mb} MB.")
            data["name"] = stored_name(data.get("name") or upload.name)
            data["file"] = pack(upload.read())
        return super().clean()


CONTENT_FORMS: dict[str, type[SettingsForm]] = {
    "pages": PageForm,
    "announcements": AnnouncementForm,
    "files": AttachmentForm,
    "questions": QuestionForm,
}
"""Under their names in addresses and in the competition file."""
