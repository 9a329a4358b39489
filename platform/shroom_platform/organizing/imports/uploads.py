"""Importing uploaded files in two steps: a preview, and then exactly what the preview showed.

A file that no task fits is imported with a task that its organizer makes from its columns.
"""

import json
from dataclasses import asdict, replace
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.common.capped.pool import refuse_if_too_costly
from shroom_platform.common.compression import NamedFile, pack, unpack
from shroom_platform.common.plans import Plan
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import StagedImport
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.preview import Import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_scoring import Refused
from shroom_scoring.datasets.files import dataset_tables
from shroom_scoring.mapping.columns import Column, columns_of
from shroom_scoring.mapping.leaks import participants_row
from shroom_scoring.problems import Findings, quote, refusal, shorten
from shroom_scoring.tasks import Task, optional_task

KEPT_FOR = timedelta(days=1)


def _check_importer(user: User, choices: ImportChoices) -> None:
    if not permissions.can_import(user, choices.competition):
        raise refusal(
            "not-yours", f"You don't organize a competition {quote(choices.competition)}."
        )


def keep_file(
    user: User, file: NamedFile, choices: ImportChoices, task: Task | None = None
) -> StagedImport:
    """Keep a file for a day, while the user previews it or says what its columns are for."""
    _check_importer(user, choices)
    refuse_if_too_costly(file.content, settings.LIMITS)
    StagedImport.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    kept = asdict(choices) | {"task": task.as_dict() if task else None}
    return user.staged_imports.create(name=file.name, packed=pack(file.content), choices=kept)


def file_of(staged: StagedImport) -> NamedFile:
    return NamedFile(staged.name, unpack(staged.packed))


def read_staged(
    staged: StagedImport, choices: ImportChoices | None = None, task: Task | None = None
) -> Import:
    """Read a kept file with these choices and this task, or else with those that it came with."""
    kept = dict(staged.choices)
    kept_task = optional_task(kept.pop("task", None))
    choices = choices or ImportChoices(**kept)
    _check_importer(staged.user, choices)
    return read_import([file_of(staged)], choices, task=task or kept_task)


def plan_staged(staged: StagedImport, importing: Import) -> Plan[Competition]:
    """Plan the import of a kept file, which is deleted once it is imported."""
    plan = plan_import(importing, staged.user)

    def act() -> Competition:
        staged.delete()
        return plan.act()

    return replace(plan, act=act)


SHOWN_CHARACTERS = 300
MOST_COLUMNS = 60
"""The most columns that a page offers. Each needs several of a request's 1,000 fields."""


def first_datapoint(importing: Import) -> str:
    """Return the first datapoint as JSON, as participants download it while its gold is hidden."""
    dataset = importing.splits[0].dataset
    row = participants_row(dataset, dataset.items[0])
    short = {k: shorten(v, SHOWN_CHARACTERS) if isinstance(v, str) else v for k, v in row.items()}
    return json.dumps(short, indent=2, ensure_ascii=False)


def needs_mapping(refused: Refused, slug: str) -> bool:
    """Whether an import was refused as unknown, into a competition whose task is still open."""
    is_unknown = any(problem.code == "not-a-dataset" for problem in refused.problems)
    return is_unknown and not Competition.objects.filter(slug=slug, tracks__isnull=False).exists()


def present_task(staged: StagedImport) -> Task | None:
    """Return the task that a mapping starts from: the one sent, or else the competition's own."""
    if sent := optional_task(staged.choices.get("task")):
        return sent
    _check_importer(staged.user, ImportChoices(staged.choices["competition"]))
    competition = Competition.objects.filter(slug=staged.choices["competition"]).first()
    return competition.task if competition and competition.is_task_settled else None


def columns_in(staged: StagedImport) -> list[Column]:
    """Return the columns of the staged file, or refuse if it has no table to take them from."""
    file, findings = file_of(staged), Findings()
    tables = dataset_tables(file.content, file.name, settings.LIMITS, findings)
    if not tables:
        findings.refuse_if_faulty()
    columns = columns_of(tables)
    if len(columns) > MOST_COLUMNS:
        text = f"It has over {MOST_COLUMNS} columns. Remove some, or write a task file for it."
        raise refusal("too-many-columns", text, file=file.name)
    return columns
