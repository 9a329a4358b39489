"""The competition file: all of a competition's settings as TOML."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import tomli_w
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import account_named
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.declarations import Settings, describe, settings_of
from shroom_platform.common.forms import LinesField, NamesField, error_lines
from shroom_platform.common.plans import Effects, Plan
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.competitions.slugs import lock_named
from shroom_platform.organizing.competition_plans import consequences_of_changing
from shroom_platform.organizing.competitions import (
    dangers_of_organizing,
    save_competition,
    set_organizers,
)
from shroom_platform.organizing.content import (
    Content,
    delete_content,
    leaks_of_saving,
    save_content,
)
from shroom_platform.organizing.forms import CONTENT_FORMS, CompetitionForm, PhaseForm, SettingsForm
from shroom_platform.organizing.leaks import leaks_of_new_columns
from shroom_platform.organizing.phase_plans import consequences_of_saving, warnings_about
from shroom_platform.organizing.phases import save_phases
from shroom_platform.organizing.portions import more_shown_by
from shroom_scoring.files import read_bytes
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.settings import parse_toml
from shroom_scoring.problems import Findings, Problem, Refused, listing, printable, quote, refusal
from shroom_scoring.tasks import Task, builtin_task, read_task, with_files_in

_LISTS: dict[str, type[SettingsForm]] = {"phases": PhaseForm, **CONTENT_FORMS}
"""The form that checks each of the file's lists of tables, such as `[[phases]]`."""
_APART = ("organizers", "task", *_LISTS)
"""The keys that aren't settings of the competition's own form."""
_REPLACED_WHOLE = ("pages", "questions", "bundles")
"""If the file has one of these lists, whatever that list leaves out is deleted."""
Folder = Path | Mapping[str, bytes]
"""Where attachments are: a folder on disk, or the files that were sent, by their paths."""


def export_file(competition: Competition) -> str:
    """Return the competition's settings, phases and content as the TOML that `apply_file` reads."""
    organizers = sorted(competition.organizers.values_list("username", flat=True))
    parts = [_as_toml(describe(competition) | {"organizers": organizers})]
    if competition.is_task_settled:
        parts.append(competition.task.as_toml(under="task"))
    for name, form in _LISTS.items():
        for instance in form.stored_in(competition).order_by("pk"):
            parts.append(f"[[{name}]]\n{_as_toml(_exported(instance))}")
    return "\n".join(parts)


def _exported(instance: Any) -> Settings:
    """Return the instance's settings for an export, with `false` for an unset limit or time."""
    declared = settings_of(instance)
    return {
        key: False if value is None and declared[key].removable else value
        for key, value in describe(instance).items()
    }


def _as_toml(settings: Settings) -> str:
    """Return the settings as TOML, without those that are unset or empty."""
    filled = {name: value for name, value in settings.items() if value not in (None, "", [])}
    return tomli_w.dumps(filled, multiline_strings=True)


@dataclass(frozen=True)
class Applied:
    """The outcome of applying a competition file."""

    competition: Competition
    changes: list[str]
    """The lines that it added to the audit log."""
    consequences: list[Problem]
    warnings: tuple[Problem, ...]


def plan_file(
    file: NamedFile, by: User | None, *, folder: Folder | None = None, only: str = ""
) -> Plan[Applied]:
    """Plan to apply a competition file, with the arguments of `apply_file`.

    What one setting does depends on all the others, so the effects are found by applying the
    file and rolling that back. It scores nothing, and is as short as applying.
    """

    def act() -> Applied:
        return apply_file(file, by, folder=folder, only=only)

    @transaction.atomic
    def read() -> Effects:
        tried = act()
        transaction.set_rollback(True)
        return Effects(
            changes=tried.changes, consequences=tried.consequences, warnings=tried.warnings
        )

    slug = slug_in(file)
    return Plan(title="Apply the file", read=read, act=act, lock=lambda: lock_named(slug))


def slug_in(file: NamedFile) -> str:
    """Return the slug of the competition that a file is for."""
    return printable(str(_parse(file, Findings().about(file.name)).get("slug")))


@transaction.atomic
def apply_file(
    file: NamedFile, by: User | None, *, folder: Folder | None = None, only: str = ""
) -> Applied:
    """Create or update a competition from its file. A file with any fault changes nothing.

    Attachments are read from `folder`. If `only` is given, the file must have that slug.
    """
    findings = Findings().about(file.name)
    document = _parse(file, findings)
    slug = document.get("slug")
    if only and slug != only:
        raise refusal("bad-setting", f'Its slug must be "{only}", as here.', file=file.name)
    competition = lock_named(printable(str(slug)))
    last_event = competition.events.values_list("pk", flat=True).first() if competition else None
    reader = _Reader(competition or Competition(), folder, findings)

    settings = {name: value for name, value in document.items() if name not in _APART}
    reader.read_task(document.get("task"), settings.get("kind"))
    findings.refuse_if_faulty()  # the other settings are checked against the task
    consequences = []
    if reader.read(CompetitionForm, settings, reader.competition, ""):
        consequences += consequences_of_changing(reader.competition)
        consequences += leaks_of_new_columns(reader.competition)
        save_competition(reader.competition, by)
    elif competition is None:
        findings.refuse_if_faulty()
    listed = {name: reader.read_list(name, document.get(name, [])) for name in _LISTS}
    organizers = reader.read_accounts(document.get("organizers", []))
    findings.refuse_if_faulty()

    competition = reader.competition
    consequences += [each for phase in listed["phases"] for each in consequences_of_saving(phase)]
    consequences += more_shown_by(competition, listed["phases"])
    if "organizers" in document:
        consequences += dangers_of_organizing(competition, organizers)
        set_organizers(competition, organizers, by)
    _apply_phases(competition, listed.pop("phases"), by, findings)
    for name, contents in listed.items():
        for content in contents:
            consequences += leaks_of_saving(content)
            save_content(content, by)
        if name in _REPLACED_WHOLE and name in document:
            _delete_left_out(_LISTS[name].stored_in(competition), contents, by)
    events = competition.events.filter(pk__gt=last_event or 0).order_by("pk")
    changes = [event.what for event in events]
    return Applied(competition, changes, consequences, findings.warnings)


def _delete_left_out(stored: Iterable[Content], listed: list[Content], by: User | None) -> None:
    for content in stored:
        if content not in listed:
            delete_content(content, by)


def _parse(file: NamedFile, findings: Findings) -> Settings:
    return parse_toml(decode(file.content, findings), file.name)


def _apply_phases(
    competition: Competition, listed: list[Phase], by: User | None, findings: Findings
) -> None:
    """Save the listed phases, close the others, and warn of rules that may be mistakes."""
    save_phases(competition, listed, by, closes_others=True)
    for phase in listed:
        if phase.is_draft:
            findings.warn("draft", f'The phase {phase} has no "opens", so it is a draft.')
        for warning in warnings_about(phase):
            findings.warn(warning.code, warning.text)


@dataclass(frozen=True)
class _Reader:
    """Turns the file's tables into unsaved model instances, and collects their faults."""

    competition: Competition
    folder: Folder | None
    findings: Findings

    def _fault(self, text: str) -> None:
        self.findings.fault("bad-setting", text)

    def read_task(self, given: object, kind_name: object) -> None:
        """Give the competition the task under `[task]`, or the built-in one that `task` names."""
        if given is None:
            return
        try:
            task = read_task(given) if isinstance(given, dict) else self._built_in(str(given))
            if isinstance(self.folder, Path):
                task = with_files_in(self.folder, task)
        except Refused as refused:
            for problem in refused.problems:
                self._fault(f"[task] {problem.description}")
            return
        if kind_name not in (None, task.kind_name):
            self._fault(f"kind: {quote(kind_name)} differs from the task's {task.kind_name}.")
        self.competition.task = task

    def _built_in(self, name: str) -> Task:
        """Return a built-in task. A competition that has data under it keeps its groups and rows.

        Those of the built-in task may be newer, and naming it again must not move any score.
        """
        task, stored = builtin_task(name), self.competition.task
        if stored.name != name or not self.competition.pk or not self.competition.tracks.exists():
            return task
        roles = {role: column for role, column in task.fields.items() if role != "group"}
        roles |= {role: column for role, column in stored.fields.items() if role == "group"}
        return replace(task, fields=roles, skip=stored.skip)

    def read_list(self, name: str, tables: Any) -> list[Any]:
        """Return a changed or new instance for each table of a list such as `[[phases]]`."""
        if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
            self._fault(f"Write each of the {name} under its own [[{name}]].")
            return []
        form = _LISTS[name]
        stored = {getattr(each, form.key): each for each in form.stored_in(self.competition)}
        instances = {}
        for number, table in enumerate(tables, start=1):
            if name == "files" and "path" in table:
                table.setdefault("name", Path(str(table["path"])).name)
            if name == "files" and not self._has_content(table, stored):
                continue
            if name == "phases" and str(table.get("slug")) not in stored:
                table.setdefault("split", table.get("slug", ""))
            key = str(table.get(form.key, "")).strip()
            place = f"[[{name}]] number {number}, "
            if key in instances:
                self._fault(f"{place}{form.key}: {quote(key)} comes twice.")
            instances[key] = stored.get(key) or form.new_in(self.competition)
            self.read(form, table, instances[key], place)
        return list(instances.values())

    def _has_content(self, table: Settings, stored: Mapping[str, object]) -> bool:
        """Whether an attachment is stored already or can be read. If not, warn that it is left out.

        An exported file names its attachments without holding them, and a browser sends no folder.
        """
        name = str(table.get("name", "")).strip()
        if not name or ("path" in table and self.folder is not None):
            return True
        if table.pop("path", None) or name not in stored:
            text = f"The file {quote(name)} didn't come along. Upload it under Content."
            self.findings.warn("attachment", text)
        return name in stored

    def read(self, form: type[SettingsForm], table: Settings, instance: Any, place: str) -> bool:
        """Copy a table's settings to the instance, and return whether they are valid.

        `place` starts each fault's message, to say where in the file it is.
        """
        unbound, declared = form(None, instance), settings_of(instance)
        fields = unbound.fields
        known = ["path" if name == "file" else name for name in fields]
        for name in table.keys() - known:
            others = _APART if form is CompetitionForm else ()
            self._fault(f"{place}{quote(name)} is not one of {listing([*known, *others])}.")
        unset = [key for key, setting in declared.items() if setting.unset_if_absent]
        data = dict(unbound.initial) | dict.fromkeys(unset)
        for name in table.keys() & fields.keys():
            value = table[name]
            if value is False and name in declared and declared[name].removable:
                data[name] = None
            elif wanted := _wanted_type(fields[name], value):
                self._fault(f"{place}{name}: {quote(value)} is not {wanted}.")
            else:
                data[name] = value.isoformat() if isinstance(value, date) else value
        bound = form(data, instance, self._files(table))
        bound.said = {name for name in table if table[name] != ""}
        for text in error_lines(bound):
            self._fault(place + text.replace("file: ", "path: "))
        if bound.is_valid():
            bound.changed_instance()
        return bound.is_valid()

    def _files(self, table: Settings) -> dict[str, SimpleUploadedFile]:
        """Return the file at the table's `path`, in the shape that a form takes an upload."""
        if "path" not in table or self.folder is None:
            return {}
        path = str(table["path"])
        try:
            if isinstance(self.folder, Path):
                return {"file": SimpleUploadedFile("file", read_bytes(self.folder / path))}
            if path not in self.folder:
                raise refusal("unreadable", "It wasn't sent along.", file=path)
            return {"file": SimpleUploadedFile("file", self.folder[path])}
        except Refused as refused:
            self.findings.fault.extend(refused.problems)
            return {}

    def read_accounts(self, names: Any) -> list[User]:
        accounts = []
        if not isinstance(names, list):
            names = [names]
        for name in names:
            try:
                accounts.append(account_named(str(name)))
            except Refused as refused:
                self._fault(f"organizers: {refused}")
        return accounts


def _wanted_type(field: forms.Field, value: object) -> str:
    """Return the type that the value should have, in words, or "" if it has that type.

    The form can't check this, because it turns any value into text or a boolean.
    """
    if isinstance(field, forms.BooleanField):
        return "" if isinstance(value, bool) else "true or false"
    takes_list = isinstance(field, NamesField | LinesField)
    if isinstance(value, bool | dict) or (isinstance(value, list) and not takes_list):
        return "a number" if isinstance(field, forms.IntegerField) else "text"
    return ""
