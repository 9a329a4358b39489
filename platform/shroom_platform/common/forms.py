"""What forms share: fields, search boxes, and noticing that someone else has saved first."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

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


SEEN = "seen"
"""The name of the hidden input in which a form remembers what its page showed."""


@dataclass(frozen=True)
class Conflict:
    """Something that has changed since the page was loaded, as the page had it and as it is now."""

    label: str
    on_page: str
    now: str
    is_kept: bool = False
    """Whether `on_page` is the user's own input, which the form still holds."""


class EditForm(forms.Form):
    """A form that is invalid if its initial values or its `facts` changed while its page was open.

    It then lists the `conflicts`, and holds the user's own changes on top of the newer values, so
    that sending it again undoes nothing unseen. `{{ form }}` renders all that this needs. A
    template that renders the fields one by one includes `site/_seen.html`.
    """

    def facts(self) -> dict[str, str]:
        """Return what else the user relies on when they send the form, as short texts by label."""
        return {}

    @property
    def seen(self) -> str:
        """The value of the hidden input, or "" if the form shows nothing that could change."""
        digests = {name: _digest(values) for name, values in self._saved_values.items()}
        if not digests and not self._facts:
            return ""
        return json.dumps({"fields": digests, "facts": self._facts}, ensure_ascii=False)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """What has changed since the page was loaded. Input that the user left alone is updated."""
        digests, facts = self._posted_seen("fields"), self._posted_seen("facts")
        if facts is None or digests is None:
            return []
        found = [
            Conflict(label, str(facts.get(label, "")), self._facts.get(label, ""))
            for label in facts | self._facts
            if facts.get(label, "") != self._facts.get(label, "")
        ]
        assert isinstance(self.data, QueryDict)
        self.data = data = self.data.copy()
        for name, saved in self._saved_values.items():
            sent = _normalized(data.getlist(name))
            if digests.get(name) == _digest(saved) or sent == saved:
                continue
            is_kept = digests.get(name, _digest([])) != _digest(sent)
            if not is_kept:
                data.setlist(name, saved)
            label = str(self[name].label)
            found.append(
                Conflict(label, self._shown(name, sent), self._shown(name, saved), is_kept)
            )
        return found

    def full_clean(self) -> None:
        is_stale = bool(self.conflicts)
        super().full_clean()
        if is_stale:
            text = "This changed after the page was loaded, so nothing was done."
            self.add_error(None, f"{text} Look it over, and send the form again.")

    @cached_property
    def _facts(self) -> dict[str, str]:
        return self.facts()

    @cached_property
    def _saved_values(self) -> dict[str, list[str]]:
        """What a browser would send for each field that has a value in `initial`."""
        return {
            name: _as_sent(field.prepare_value(self.initial[name]))
            for name, field in self.fields.items()
            if name in self.initial and not field.disabled
        }

    def _posted_seen(self, part: str) -> dict[str, Any] | None:
        """Return one part of the hidden input, or None for data that came from no page."""
        try:
            return dict(json.loads(self.data[SEEN])[part])
        except (KeyError, TypeError, ValueError, RecursionError):
            return None

    def _shown(self, name: str, values: list[str]) -> str:
        """Return a field's values as its widget shows them."""
        field = self.fields[name]
        if isinstance(field, forms.BooleanField):
            return "ticked" if values else "not ticked"
        labels = {str(value): str(label) for value, label in getattr(field, "choices", ())}
        return ", ".join(labels.get(value, value) for value in values)


def _as_sent(value: object) -> list[str]:
    if value is None or value is False:
        return []
    if value is True:
        return ["on"]
    return _normalized(value if isinstance(value, list) else [value])


def _normalized(values: list[Any]) -> list[str]:
    """Return the values as texts, without the differences that a browser makes to them."""
    texts = [str(value).replace("\r\n", "\n").strip() for value in values]
    return sorted(filter(None, texts))


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


MOST_TERMS = 20
_PHRASE_OR_WORD = re.compile(r'["“”„«»]([^"“”„«»]*)["“”«»]|([^\s"“”„«»]+)')


def search_terms(text: str) -> list[str]:
    """Return the words, and the phrases between quotation marks, that a match must all have."""
    terms = (" ".join((phrase or word).split()) for phrase, word in _PHRASE_OR_WORD.findall(text))
    return list(filter(None, terms))[:MOST_TERMS]


_ALIKE = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys(map(chr, [*range(0x064B, 0x0660), 0x0640, 0x0670]), "")
    | {"\u0671": "\u0627"}
)
"""Kinds of apostrophe; Arabic vowel marks, hamza and madda on a letter, and tatweel; alef wasla."""


_MAY_BE_ALIKE = re.compile("[\u2018\u2019\u02bc\u00b4`\u1fef\u1ffd\u0600-\u06ff]")
"""Matches those characters, and the others that decompose into one of them."""


def searchable(text: str) -> str:
    """Return the text without the differences that a search ignores, such as case."""
    if text.isascii():
        return text.lower().replace("`", "'")
    text = text.casefold()
    if _MAY_BE_ALIKE.search(text):  # most texts are spared this, which is slow
        text = unicodedata.normalize("NFD", text).translate(_ALIKE)
    return unicodedata.normalize("NFC", text)
