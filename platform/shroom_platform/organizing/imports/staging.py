"""Keeping an uploaded file between the preview of its import and the decision to save it."""

from dataclasses import asdict, replace
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.common.capped.trial import refuse_if_too_costly
from shroom_platform.common.packing import NamedFile, pack, unpack
from shroom_platform.common.plans import Plan
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import StagedImport
from shroom_platform.organizing.imports.applying import plan_import
from shroom_platform.organizing.imports.planning import Import, ImportChoices, read_import
from shroom_scoring.problems import quote, refusal
from shroom_scoring.tasks import Task, optional_task

KEPT_FOR = timedelta(days=1)


def _check_importer(user: User, choices: ImportChoices) -> None:
    if not permissions.can_import(user, choices.competition):
        raise refusal(
            "not-yours", f"You don't organize a competition {quote(choices.competition)}."
        )


def stage_import(
    user: User, file: NamedFile, choices: ImportChoices, task: Task | None = None
) -> tuple[Import, StagedImport]:
    """Read an import for its preview, and keep the file until the user decides to save it."""
    _admit(user, file, choices)
    return read_import([file], choices, task=task), _keep(user, file, choices, task)


def keep_file(user: User, file: NamedFile, choices: ImportChoices) -> StagedImport:
    """Keep a file for a day, while the user says what its columns are for."""
    _admit(user, file, choices)
    return _keep(user, file, choices, None)


def _admit(user: User, file: NamedFile, choices: ImportChoices) -> None:
    _check_importer(user, choices)
    refuse_if_too_costly(file.content, settings.LIMITS)


def _keep(user: User, file: NamedFile, choices: ImportChoices, task: Task | None) -> StagedImport:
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
