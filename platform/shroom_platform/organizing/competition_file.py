"""The competition file: all of a competition's settings as TOML."""

import tomllib
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import account_named
from shroom_platform.common.fields import faults_of
from shroom_platform.common.packing import NamedFile
from shroom_platform.competitions.description import Settings, describe
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.competitions import save_competition, set_organizers
from shroom_platform.organizing.content import delete_content, save_content
from shroom_platform.organizing.forms import CONTENT_FORMS, CompetitionForm, PhaseForm, SettingsForm
from shroom_platform.organizing.phases import PROBING_RISK, gives_gold_away, save_phases, shut
from shroom_scoring.files import read_bytes
from shroom_scoring.files.encoding import decode
from shroom_scoring.problems import Findings, Problem, Refused, listing, printable, quote, refusal

_LISTS: dict[str, type[SettingsForm]] = {"phases": PhaseForm, **CONTENT_FORMS}
_REPLACED_WHOLE = ("pages", "questions")
_UNSET_IF_ABSENT = ("closes", "daily_quota", "total_quota", "released", "team_size")
"""TOML has no null. Any other setting that the file leaves out stays as it is."""


def export_file(competition: Competition) -> str:
    def is_set(settings: Settings) -> Settings:
        return {name: value for name, value in settings.items() if value not in (None, "", [])}

    whole = describe(competition)
    whole["organizers"] = sorted(competition.organizers.values_list("username", flat=True))
    parts = [tomli_w.dumps(is_set(whole), multiline_strings=True)]
    for name, form in _LISTS.items():
        for thing in _stored(competition, form).values():
            table = tomli_w.dumps(is_set(describe(thing)), multiline_strings=True)
            parts.append(f"[[{name}]]\n{table}")
    return "\n".join(parts)


def _stored(competition: Competition, form: type[SettingsForm]) -> dict[str, Any]:
    things = form.model._default_manager.filter(competition=competition).order_by("pk")
    return {getattr(thing, form.key): thing for thing in things}


@dataclass(frozen=True)
class Applied:
    competition: Competition
    changes: list[str]
    warnings: tuple[Problem, ...]


@transaction.atomic
def apply_file(
    file: NamedFile, by: User | None, *, folder: Path | None = None, only: str = ""
) -> Applied:
    """Whole or not at all. Attached files are read from `folder`; `only` is the slug allowed."""
    findings = Findings().about(file.name)
    whole = _parse(file, findings)
    slug = whole.get("slug")
    if only and slug != only:
        raise refusal("bad-setting", f'Its slug must be "{only}", as here.', file=file.name)
    competition = (
        Competition.objects.select_for_update(no_key=True).filter(slug=printable(str(slug))).first()
    )
    last_event = competition and competition.events.values_list("pk", flat=True).first()
    reader = _Reader(competition or Competition(), folder, findings)

    settings = {name: value for name, value in whole.items() if name not in (*_LISTS, "organizers")}
    if reader.read(CompetitionForm, settings, reader.competition, ""):
        save_competition(reader.competition, by)
    elif competition is None:
        findings.refuse_if_faulty()
    listed = {name: reader.read_list(name, whole.get(name, [])) for name in _LISTS}
    organizers = reader.read_accounts(whole.get("organizers", []))
    findings.refuse_if_faulty()

    competition = reader.competition
    if "organizers" in whole:
        set_organizers(competition, organizers, by)
    _apply_phases(competition, listed.pop("phases"), by, findings)
    for name, things in listed.items():
        for thing in things:
            save_content(thing, by)
        if name in _REPLACED_WHOLE and name in whole:
            for other in set(_stored(competition, _LISTS[name]).values()) - set(things):
                delete_content(other, by)
    events = competition.events.filter(pk__gt=last_event or 0).order_by("pk")
    return Applied(competition, [event.text for event in events], findings.warnings)


def _parse(file: NamedFile, findings: Findings) -> Settings:
    try:
        return tomllib.loads(decode(file.content, findings).replace("\r\n", "\n"))
    except (ValueError, RecursionError) as error:
        raise refusal("bad-syntax", f"It isn't valid TOML: {error}.", file=file.name) from None


def _apply_phases(
    competition: Competition, listed: list[Phase], by: User | None, findings: Findings
) -> None:
    others = [shut(phase) for phase in competition.phases.all() if phase not in listed]
    save_phases(competition, [*others, *listed], by)
    splits = set(competition.tracks.values_list("splits__slug", flat=True))
    for phase in listed:
        if phase.is_draft:
            findings.warn("draft", f'The phase {phase} has no "opens", so it is a draft.')
        if phase.split_slug not in splits:
            findings.warn("no-split", f"The split {phase.split_slug} isn't imported yet.")
        if gives_gold_away(phase):
            findings.warn("probing", f"The phase {phase} has no quota. {PROBING_RISK}")


@dataclass(frozen=True)
class _Reader:
    """Turns the file's tables into unsaved things, and gathers their faults."""

    competition: Competition
    folder: Path | None
    findings: Findings

    def _fault(self, text: str) -> None:
        self.findings.fault("bad-setting", text)

    def read_list(self, name: str, tables: Any) -> list[Any]:
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            self._fault(f"Write each of the {name} under its own [[{name}]].")
            return []
        form = _LISTS[name]
        stored, things = _stored(self.competition, form), {}
        for number, table in enumerate(tables, start=1):
            if name == "files" and "path" in table:
                table.setdefault("name", Path(str(table["path"])).name)
            if name == "phases" and str(table.get("slug")) not in stored:
                table.setdefault("split", table.get("slug", ""))
            key, place = str(table.get(form.key, "")).strip(), f"[[{name}]] number {number}, "
            if key in things:
                self._fault(f"{place}{form.key}: {quote(key)} comes twice.")
            things[key] = stored.get(key) or form.model(competition=self.competition)
            self.read(form, table, things[key], place)
        return list(things.values())

    def read(self, form: type[SettingsForm], table: Settings, thing: Any, place: str) -> bool:
        known = ["path" if name == "file" else name for name in form.base_fields]
        for name in table.keys() - known:
            others = ["organizers", *_LISTS] if form is CompetitionForm else []
            self._fault(f"{place}{quote(name)} is not one of {listing([*known, *others])}.")
        data = describe(thing) | dict.fromkeys(_UNSET_IF_ABSENT)
        for name in table.keys() & form.base_fields.keys():
            value = table[name]
            if wanted := _wanted_type(form.base_fields[name], name, value):
                self._fault(f"{place}{name}: {quote(value)} is not {wanted}.")
            else:
                data[name] = value.isoformat() if isinstance(value, date) else value
        bound = form(data, thing, self._files(table, place))
        for text in faults_of(bound):
            self._fault(place + text.replace("file: ", "path: "))
        return bound.is_valid() and bool(bound.changed_thing())

    def _files(self, table: Settings, place: str) -> dict[str, SimpleUploadedFile]:
        if "path" not in table:
            return {}
        if self.folder is None:
            self._fault(f"{place}path: Only `shroom apply` reads paths. Attach it under Content.")
            return {}
        try:
            return {
                "file": SimpleUploadedFile("file", read_bytes(self.folder / str(table["path"])))
            }
        except Refused as refused:
            self.findings.fault.extend(refused.problems)
            return {}

    def read_accounts(self, names: Any) -> list[User]:
        accounts = []
        for name in names if isinstance(names, list) else [names]:
            try:
                accounts.append(account_named(str(name)))
            except Refused as refused:
                self._fault(f"organizers: {refused}")
        return accounts


def _wanted_type(field: forms.Field, name: str, value: object) -> str:
    """Empty if the value's type will do. A form would make text or a truth of anything."""
    if isinstance(field, forms.BooleanField):
        return "" if isinstance(value, bool) else "true or false"
    if isinstance(value, bool | dict) or (isinstance(value, list) and name != "ranked_by"):
        return "a number" if isinstance(field, forms.IntegerField) else "text"
    return ""
