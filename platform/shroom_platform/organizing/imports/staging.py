"""An import in two steps: a preview, and then saving exactly what the preview showed."""

from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.common.capped.trial import refuse_if_too_costly
from shroom_platform.common.packing import NamedFile, pack, unpack
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import StagedImport
from shroom_platform.organizing.imports.applying import drafts_of, switch_to_drafts
from shroom_platform.organizing.imports.planning import ImportChoices, Plan, plan_import
from shroom_scoring.problems import quote, refusal
from shroom_scoring.tasks import Task, optional_task

KEPT_FOR = timedelta(days=1)


def _plan(user: User, file: NamedFile, choices: ImportChoices, task: Task | None) -> Plan:
    _check_importer(user, choices)
    return plan_import([file], choices, task=task)


def _check_importer(user: User, choices: ImportChoices) -> None:
    if not permissions.can_import(user, choices.competition):
        raise refusal(
            "not-yours", f"You don't organize a competition {quote(choices.competition)}."
        )


def stage_import(
    user: User, file: NamedFile, choices: ImportChoices, task: Task | None = None
) -> tuple[Plan, StagedImport]:
    """Plan an import for its preview, and keep the file until the user decides to save it."""
    _admit(user, file, choices)
    plan = plan_import([file], choices, task=task)
    staged = _keep(user, file, choices)
    _remember(staged, plan, task)
    return plan, staged


def keep_file(user: User, file: NamedFile, choices: ImportChoices) -> StagedImport:
    """Keep a file for a day. It can't be saved until it has had a preview."""
    _admit(user, file, choices)
    return _keep(user, file, choices)


def _admit(user: User, file: NamedFile, choices: ImportChoices) -> None:
    _check_importer(user, choices)
    refuse_if_too_costly(file.content, settings.LIMITS)


def _keep(user: User, file: NamedFile, choices: ImportChoices) -> StagedImport:
    StagedImport.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
    return user.staged_imports.create(
        name=file.name, packed=pack(file.content), choices=asdict(choices)
    )


def preview_with(staged: StagedImport, choices: ImportChoices, task: Task) -> Plan:
    """Plan a kept file's import with other choices and a task. Saving it then carries that out."""
    plan = _plan(staged.user, file_of(staged), choices, task)
    _remember(staged, plan, task)
    return plan


def _remember(staged: StagedImport, plan: Plan, task: Task | None) -> None:
    staged.choices = asdict(plan.choices) | {"task": task.as_dict() if task else None}
    staged.fingerprint = plan.fingerprint
    staged.save(update_fields=["choices", "fingerprint"])


def preview_again(staged: StagedImport) -> Plan:
    """Plan a kept file's import anew. Saving it then carries out this plan."""
    plan = _plan_staged(staged)
    StagedImport.objects.filter(pk=staged.pk).update(fingerprint=plan.fingerprint)
    return plan


def save_staged_import(staged: StagedImport) -> Competition:
    """Carry out a previewed import, unless it would now do something else."""
    plan = _plan_staged(staged)
    _refuse_if_changed(plan, staged)
    with drafts_of(plan, staged.user) as drafts, transaction.atomic():
        if plan.competition:
            plan.competition.lock()
        _refuse_if_changed(plan, staged)  # again, now that no upload can arrive
        competition = switch_to_drafts(plan, drafts, staged.user)
        staged.delete()
    return competition


def file_of(staged: StagedImport) -> NamedFile:
    return NamedFile(staged.name, unpack(staged.packed))


def _plan_staged(staged: StagedImport) -> Plan:
    choices = dict(staged.choices)
    task = optional_task(choices.pop("task", None))
    return _plan(staged.user, file_of(staged), ImportChoices(**choices), task)


def _refuse_if_changed(plan: Plan, staged: StagedImport) -> None:
    if plan.fingerprint != staged.fingerprint:
        raise refusal("changed", "The competition changed after the preview.")
