"""Creating a competition, and changing its settings and organizers."""

from collections.abc import Iterable

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.boards.scores import queue_rescoring
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.declarations import describe
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.portions import roles_digest
from shroom_platform.organizing.own_metrics import as_stored, audit_lines, check_may_store
from shroom_scoring.problems import Problem, refusal
from shroom_scoring.tasks import Task


@transaction.atomic
def save_competition(competition: Competition, by: User | None) -> None:
    """Save a new or changed competition. Its task must still fit any data that it has.

    Every change of a task comes through here, so this is where its own metrics need an admin.
    """
    stored = None
    if competition.pk:
        competition.lock()
        stored = Competition.objects.get(pk=competition.pk)
    check_may_store(competition.task, stored, by)
    if competition.task.own_metrics:
        competition.task = as_stored(competition.task, stored)
    if stored is None:
        competition.save()
        record(competition, by, "rules", "Created the competition.")
    else:
        _save_changes(stored, competition, by)
    for line in audit_lines(stored.task if stored else None, competition.task):
        record(competition, by, "rules", line)


def _save_changes(stored: Competition, competition: Competition, by: User | None) -> None:
    check_task_fits(stored, competition.task)
    has_new_metrics = stored.kind.metrics != competition.kind.metrics
    competition.save()
    if changes := describe_changes(describe(stored), describe(competition)):
        record(competition, by, "rules", f"Changed the settings. {changes}")
    if changes := describe_changes(stored.task.as_dict(), competition.task.as_dict()):
        record(competition, by, "rules", f"Changed the task. {changes}")
    if has_new_metrics or stored.ranking != competition.ranking:
        refresh_standings(competition)
    if has_new_metrics or roles_digest(stored.kind) != roles_digest(competition.kind):
        queue_rescoring(competition)


def check_task_fits(stored: Competition, task: Task) -> None:
    """Refuse a task that can't use the data that the competition already has."""
    if (conflict := task.conflict_with(stored.task)) and stored.tracks.exists():
        raise refusal("wrong-kind", f"Its data is {stored.task.kind_name}, so {conflict}.")


def dangers_of_organizing(competition: Competition, accounts: Iterable[User]) -> list[Problem]:
    """Name those of the accounts who compete, and would become organizers."""
    competing = competition.members.filter(user__in=accounts).exclude(user__organized=competition)
    return [
        consequence(
            "competes",
            f'{member} competes in "{member.team}". As an organizer, they see the hidden gold, '
            "the blind scores and every rival's uploads.",
        )
        for member in competing.select_related("user", "team")
    ]


@transaction.atomic
def set_organizers(competition: Competition, accounts: Iterable[User], by: User | None) -> None:
    """Make these accounts the competition's only organizers.

    Admins organize every competition without being listed, so they may leave the list empty.
    """
    competition.lock()
    before, after = set(competition.organizers.all()), set(accounts)
    if by and not by.is_superuser and not after:
        raise refusal("no-organizer", "A competition needs an organizer. Add another first.")
    competition.organizers.set(after)
    for account in after - before:
        record(competition, by, "rules", f"Added the organizer {ACCOUNT}.", account)
    for account in before - after:
        record(competition, by, "rules", f"Removed the organizer {ACCOUNT}.", account)


def plan_adding_organizer(competition: Competition, account: User, by: User) -> Plan[None]:
    return Plan(
        title=f"Add an organizer: {account}",
        read=lambda: Effects(consequences=dangers_of_organizing(competition, [account])),
        act=lambda: set_organizers(competition, [*competition.organizers.all(), account], by),
        lock=competition.lock,
    )


@transaction.atomic
def remove_organizer(competition: Competition, account: User, by: User) -> None:
    competition.lock()
    set_organizers(competition, competition.organizers.exclude(pk=account.pk), by)
