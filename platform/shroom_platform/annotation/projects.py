"""A project's rules and its people."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q

from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import VOTED, Project, Stage, Voter
from shroom_platform.annotation.votes import lapse_holds, settle
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Annotator, Competition
from shroom_platform.teams.membership import add_annotator
from shroom_platform.teams.models import new_invitation
from shroom_scoring.annotation.sampling import plain_text


def project_of(competition: Competition) -> Project:
    """Return the competition's annotation project, which is created on first use."""
    project, _ = Project.objects.get_or_create(competition=competition)
    project.competition = competition
    return project


@transaction.atomic
def change_rules(project: Project, rules: Mapping[str, Any], by: User) -> None:
    """Set the project's fields that `rules` names, and recount the votes that items need."""
    project.lock()
    before = {name: getattr(project, name) for name in rules}
    for name, value in rules.items():
        setattr(project, name, value)
    project.save()
    if project.votes_wanted != before.get("votes_wanted", project.votes_wanted):
        settle(project, project.items.values_list("pk", flat=True))
    if changes := describe_changes(before, rules):
        record(project.competition, by, "rules", f"Changed the annotation. {changes}")


def plan_renewing_invitation(project: Project, by: User) -> Plan[None]:
    text = "The old link stops working. Those who have joined stay."
    return Plan(
        title="Replace the link",
        read=lambda: Effects(consequences=[consequence("link-ends", text)]),
        act=lambda: _renew_invitation(project, by),
    )


def _renew_invitation(project: Project, by: User) -> None:
    project.invitation = new_invitation()
    project.save(update_fields=["invitation"])
    record(project.competition, by, "teams", "Replaced the annotators' invitation link.")


@transaction.atomic
def join(project: Project, user: User) -> Voter:
    """Make the user an annotator of the competition, and return their voter."""
    if not project.competition.annotators.filter(user=user).exists():
        add_annotator(user, project.competition)
        record(project.competition, user, "teams", "Became an annotator.")
    return voter_of(project, user)


def plan_removing_annotator(project: Project, annotator: Annotator, by: User) -> Plan[None]:
    """Plan to end someone's role as an annotator, after which they may compete."""

    def read() -> Effects:
        text = (
            f"They could then compete, having seen {items_seen(project, annotator.user):,} of the "
            "selected items. Their votes still count, unless you exclude them under Quality."
        )
        return Effects(consequences=[consequence("may-compete", text)])

    return Plan(
        title=f"Remove the annotator {annotator.user}",
        read=read,
        act=lambda: _remove_annotator(project, annotator, by),
        lock=project.competition.lock,
        reload=[annotator],
    )


def _remove_annotator(project: Project, annotator: Annotator, by: User) -> None:
    competition = project.competition
    project.lock()
    annotator.delete()
    user = annotator.user
    given = project.assignments.filter(voter__user=user)
    seen = f"Items that they had seen: {items_seen(project, user):,}."
    record(competition, by, "teams", f"Removed the annotator {ACCOUNT}. {seen}", user)
    lapse_holds(project, given.filter(stage=Stage.HELD))
    if not given.exclude(stage=Stage.LAPSED).exists():
        project.voters.filter(user=user).delete()


def items_seen(project: Project, user: User) -> int:
    """Count the items that an annotator has been shown, or whose votes on them were imported."""
    given = project.assignments.filter(voter__user=user)
    return given.filter(Q(shown_at__isnull=False) | Q(stage__in=VOTED)).count()


def voter_of(project: Project, user: User) -> Voter:
    """Return the user's voter, which is created on first use.

    Votes that were imported under their user name become theirs, so they aren't asked those items
    again.
    """
    if voter := project.voters.filter(user=user).first():
        return voter
    with transaction.atomic():
        project.lock()
        voter = voter_named(project, user.username)
        if voter.user_id not in (None, user.pk):  # two accounts whose names differ only in case
            voter = voter_named(project, f"{user.username[:100]} (account {user.pk})")
        voter.user = user
        voter.save(update_fields=["user"])
        return voter


def voter_named(project: Project, name: str) -> Voter:
    """Return the voter with this name, whatever its case, and create one if there is none."""
    return project.voters.get_or_create(name_key=plain_text(name), defaults={"name": name})[0]


@transaction.atomic
def set_excluded(voter: Voter, is_excluded: bool, by: User) -> None:
    """Exclude or restore a voter. Excluded votes are kept but don't count, so items reopen."""
    project = voter.project
    project.lock()
    to_change = project.voters.filter(pk=voter.pk, is_excluded=not is_excluded)
    if to_change.update(is_excluded=is_excluded):
        lapse_holds(project, voter.assignments.filter(stage=Stage.HELD))
        settle(project, voter.assignments.values_list("item", flat=True))
        verb = "Excluded" if is_excluded else "Restored"
        text = f"{verb} the votes of the annotator {voter.name_in_log}."
        record(project.competition, by, "gold", text, voter.user)
    voter.is_excluded = is_excluded
