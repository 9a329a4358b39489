"""Settings that are each declared once, on the model's field that stores them.

The declaration gives a setting its form field, its key in the competition file and in the API,
its line in the audit log, and its default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from shroom_platform.common.forms import LongTextField, MomentField

Settings = dict[str, Any]
Column = TypeVar("Column", bound="models.Field[Any, Any]")


@dataclass(frozen=True)
class Setting:
    """One setting. Its column gives its type, its limits, its choices and its default."""

    column: "models.Field[Any, Any]"
    name: str = ""
    """Its key, if that isn't its column's name."""
    label: str | None = None
    hint: str = ""
    field: Callable[..., forms.Field] | None = None
    """Makes its form field, if the column's usual one won't do."""
    getter: Callable[[Any], object] | None = None
    """Gets its value from an instance, if the column holds more than this setting."""
    suggested: object = None
    """What the page for a new instance proposes in place of the default."""
    unset_if_absent: bool = False
    """Whether a competition file that leaves it out unsets it. Otherwise it keeps its value."""
    removable: bool = False
    """Whether a competition file unsets it with `false`, which is how an export writes it unset."""
    inherited: bool = False
    """Whether a phase that follows on from another starts with that one's value."""

    @property
    def key(self) -> str:
        return self.name or self.column.name

    @property
    def _is_moment(self) -> bool:
        """Whether it is a time with a zone, which is stored in `KEY_at` and `KEY_zone`."""
        return isinstance(self.column, models.DateTimeField)

    def value_in(self, instance: models.Model) -> Any:
        """Return its value as TOML and JSON can hold it, or None if it is unset."""
        if self.getter:
            return self.getter(instance)
        value = getattr(instance, self.key if self._is_moment else self.column.name)
        return str(value) if value and (self._is_moment or self.column.choices) else value

    def store_in(self, instance: models.Model, cleaned: Any) -> None:
        """Give the instance a value that the form field has cleaned."""
        if self._is_moment:
            setattr(instance, f"{self.key}_zone", cleaned.zone if cleaned else "UTC")
            cleaned = cleaned.instant if cleaned else None
        setattr(instance, self.column.name, cleaned)

    def form_field(self, instance: models.Model) -> forms.Field:
        """Return the field that checks it, whether it comes from a page or from a file."""
        column = self.column
        options: dict[str, Any] = {"label": self.label, "help_text": self.hint}
        if self.field or self._is_moment or isinstance(column, models.TextField):
            make = self.field or (MomentField if self._is_moment else LongTextField)
            return make(required=not column.blank, **options)
        if column.choices and column.has_default():
            options |= {"required": False, "empty_value": self.value_in(instance)}
        for validator in column.deconstruct()[3].get("validators", ()):
            if isinstance(validator, MinValueValidator):
                options["min_value"] = validator.limit_value
            elif isinstance(validator, MaxValueValidator):
                options["max_value"] = validator.limit_value
            else:
                options.setdefault("validators", []).append(validator)
        field = column.formfield(**options)
        assert field
        return field


def setting(column: Column, **declaration: Any) -> Column:
    """Declare a model's field to be a setting, with the options of `Setting`, and return it."""
    vars(column)["setting"] = Setting(column, **declaration)
    return column


def settings_of(model: type[models.Model] | models.Model) -> dict[str, Setting]:
    """Return a model's settings by their keys, in the order of their declarations."""
    declared = (vars(column).get("setting") for column in model._meta.fields)
    return {each.key: each for each in declared if each}


def describe(instance: models.Model) -> Settings:
    """Return the values of an instance's settings by their keys, with None for those unset."""
    return {key: each.value_in(instance) for key, each in settings_of(instance).items()}


def suggested_values(model: type[models.Model]) -> dict[str, Any]:
    """Return the arguments for the new instance that a page proposes."""
    settings = settings_of(model).values()
    return {each.column.name: each.suggested for each in settings if each.suggested is not None}


def inherited_values(instance: models.Model) -> dict[str, Any]:
    """Return the arguments for a new instance that follows on from this one."""
    names = [each.column.name for each in settings_of(instance).values() if each.inherited]
    return {name: getattr(instance, name) for name in names}
