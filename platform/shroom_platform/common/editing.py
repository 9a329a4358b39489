"""A form that notices if what it edits has changed while its page was open."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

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
