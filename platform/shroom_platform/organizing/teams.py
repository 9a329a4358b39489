"""What organizers do to teams."""

from difflib import get_close_matches

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Phase
from shroom_platform.organizing.phases import end_extensions, refuse_if_it_unblinds
from shroom_platform.teams.membership import (
    email_members,
    ensure_team,
    notify_team,
    refuse_if_full,
    remove_member,
    team_named,
    tidy_after_departure,
)
from shroom_platform.teams.models import Member, Team
from shroom_scoring.problems import listing, refusal


@transaction.atomic
def approve(member: Member, by: User) -> None:
    """Admit a person who applied to take part, and email them."""
    competition = member.competition
    found = Member.objects.filter(pk=member.pk)
    if found.filter(is_approved=False).update(is_approved=True):
        record(competition, by, "teams", f'Approved {member.user} in "{member.team}".')
        email_members(competition, found, "You are in", f"You can now take part, in {member.team}.")


def plan_removing_member(member: Member, by: User) -> Plan[None]:
    def read() -> Effects:
        text = f"They leave {member.team}, whose invitation link stops working. Its uploads stay."
        return Effects(consequences=[consequence("leaves", text)])

    return Plan(
        title=f"Remove {member}",
        read=read,
        act=lambda: remove_member(member, by),
        lock=member.competition.lock,
        reload=[member],
    )


def plan_moving(member: Member, team_name: str, by: User) -> Plan[Team]:
    """Plan to move a person to the named team, which is created if it is new."""
    return Plan(
        title=f"Move {member} to {team_name}",
        read=lambda: _effects_of_moving(member, team_name),
        act=lambda: _move(member, team_name, by),
        lock=member.competition.lock,
        reload=[member],
    )


def _effects_of_moving(member: Member, team_name: str) -> Effects:
    """Say if the move would make a new team, as a mistyped name would, or escape a ruling."""
    dangers = []
    if team_named(member.competition, team_name) is None:
        names = member.competition.teams.values_list("name", flat=True)
        alike = get_close_matches(team_name, names)
        hint = f" Did you mean {listing(alike)}?" if alike else ""
        text = f'There is no team "{team_name}", so this makes one, with a new quota.{hint}'
        dangers.append(consequence("new-team", text))
    if member.team.disqualified_for:
        text = f"The ruling stays with {member.team}, so {member} could compete again."
        dangers.append(consequence("escapes-ruling", text))
    return Effects(consequences=dangers)


def _move(member: Member, team_name: str, by: User) -> Team:
    """Move the person, and return their new team. Uploads stay with the team that sent them."""
    old_team = member.team
    team = ensure_team(member.competition, team_name)
    if team != old_team:
        refuse_if_full(team, 1)
        member.team = team
        member.save(update_fields=["team"])
        text = f'Moved {member.user} from "{old_team}" to "{team}".'
        record(team.competition, by, "teams", text)
        tidy_after_departure(old_team)
    return team


@transaction.atomic
def merge_teams(team: Team, into: Team, by: User) -> None:
    """Move a team's members and uploads into another team, and delete the first.

    The uploads of both then count against one quota. Of two extensions, the later one is kept.
    """
    competition = into.competition
    competition.lock()
    if team == into or team.disqualified_for or into.disqualified_for:
        raise refusal("bad-merge", "Pick two different teams, neither of them disqualified.")
    refuse_if_full(into, team.members.count())
    for related in (team.members, team.submissions, team.notices):
        related.update(team=into)
    for extension in team.extensions.all():
        own = into.extensions.filter(phase=extension.phase)
        own.filter(closes_at__lt=extension.closes_at).delete()
        if not own.exists():
            into.extensions.add(extension)
    record(competition, by, "teams", f'Merged "{team}" into "{into}".')
    notify_team(
        into, "Teams merged", f"An organizer merged {team} into {into}, with all its uploads."
    )
    team.delete()
    refresh_standings(competition, team=into)


@transaction.atomic
def disqualify(team: Team, reason: str, by: User) -> None:
    """Take a team off the boards and stop its uploads. Nothing is deleted."""
    team.competition.lock()
    team.disqualified_for = reason
    team.save(update_fields=["disqualified_for"])
    record(team.competition, by, "teams", f'Disqualified "{team}": {reason}')
    notify_team(team, "Disqualified", f"Your team was disqualified: {reason}")


@transaction.atomic
def reinstate(team: Team, by: User) -> None:
    """Undo a team's disqualification."""
    if Team.objects.filter(pk=team.pk).exclude(disqualified_for="").update(disqualified_for=""):
        record(team.competition, by, "teams", f'Reinstated "{team}".')
        notify_team(team, "Reinstated", "Your team is no longer disqualified.")


@transaction.atomic
def extend(team: Team, phase: Phase, closes: Moment | None, by: User) -> None:
    """Give a team a later deadline in a phase, or end its extension if `closes` is None."""
    team.competition.lock()
    phase.refresh_from_db()
    if closes is None:
        end_extensions(team.extensions.filter(phase=phase), by)
        return
    if phase.is_published:
        raise refusal("published", f"The phase {phase} is published, so it can't be extended.")
    if phase.closes is None or closes.instant <= phase.closes.instant:
        deadline = phase.closes or "never"
        raise refusal("bad-time", f"An extension must end after the phase closes ({deadline}).")
    refuse_if_it_unblinds(phase)
    until = {"closes_at": closes.instant, "closes_zone": closes.zone}
    team.extensions.update_or_create(phase=phase, defaults=until)
    record(team.competition, by, "rules", f'Extended {phase} for "{team}" to {closes}.')
    notify_team(team, "Extension", f"You can upload to the {phase} phase until {closes.in_words}.")
