"""What organizers do to teams."""

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.tables import Table
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.phases import refuse_if_it_unblinds
from shroom_platform.teams.membership import after_departure, refuse_if_full
from shroom_platform.teams.models import Member, Team
from shroom_platform.teams.notices import tell, write_to
from shroom_scoring.problems import refusal


@transaction.atomic
def approve(member: Member, by: User) -> None:
    competition, found = member.competition, Member.objects.filter(pk=member.pk)
    if found.filter(is_approved=False).update(is_approved=True):
        record(competition, by, "teams", f'Approved {member.user} in "{member.team}".')
        write_to(competition, found, "You are in", f"You can now take part, in {member.team}.")


@transaction.atomic
def move_member(member: Member, team: Team, by: User) -> None:
    """Uploads stay with the team that sent them."""
    member.competition.lock()
    left = member.team
    if left != team:
        refuse_if_full(team, 1)
        member.team = team
        member.save(update_fields=["team"])
        record(team.competition, by, "teams", f'Moved {member.user} from "{left}" to "{team}".')
        after_departure(left)


@transaction.atomic
def merge_teams(team: Team, into: Team, by: User) -> None:
    """The uploads of both then count against one quota. Of two extensions, the later holds."""
    competition = into.competition
    competition.lock()
    if team == into or team.disqualified_for or into.disqualified_for:
        raise refusal("bad-merge", "Pick two different teams, neither of them disqualified.")
    refuse_if_full(into, team.members.count())
    for belongings in (team.members, team.submissions, team.notices):
        belongings.update(team=into)
    for extension in team.extensions.all():
        own = into.extensions.filter(phase=extension.phase)
        own.filter(closes_at__lt=extension.closes_at).delete()
        if not own.exists():
            into.extensions.add(extension)
    record(competition, by, "teams", f'Merged "{team}" into "{into}".')
    tell(into, "Teams merged", f"An organizer merged {team} into {into}, with all its uploads.")
    team.delete()
    refresh_standings(competition, team=into)


@transaction.atomic
def disqualify(team: Team, reason: str, by: User) -> None:
    """It leaves the boards and can't upload. Nothing is deleted."""
    team.competition.lock()
    team.disqualified_for = reason
    team.save(update_fields=["disqualified_for"])
    record(team.competition, by, "teams", f'Disqualified "{team}": {reason}')
    tell(team, "Disqualified", f"Your team was disqualified: {reason}")


@transaction.atomic
def reinstate(team: Team, by: User) -> None:
    if Team.objects.filter(pk=team.pk).exclude(disqualified_for="").update(disqualified_for=""):
        record(team.competition, by, "teams", f'Reinstated "{team}".')
        tell(team, "Reinstated", "Your team is no longer disqualified.")


@transaction.atomic
def extend(team: Team, phase: Phase, closes: Moment | None, by: User) -> None:
    """With no time, its extension ends."""
    team.competition.lock()
    phase.refresh_from_db()
    if closes is None:
        if team.extensions.filter(phase=phase).delete()[0]:
            record(team.competition, by, "rules", f'Ended the extension of "{team}" in {phase}.')
            tell(team, "Extension ended", f"The usual deadline of the {phase} phase holds again.")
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
    tell(team, "Extension", f"You can upload to the {phase} phase until {closes.in_words}.")


def contacts(competition: Competition) -> Table:
    current = competition.acceptances.filter(terms=competition.terms)
    accepted = {each.user_id: each.accepted_at.isoformat(timespec="seconds") for each in current}
    members = competition.members.select_related("team", "user").order_by("team__name_key", "pk")
    rows = [
        (m.team.name, m.user.username, m.user.email, _status(m), accepted.get(m.user_id))
        for m in members
    ]
    return Table(["team", "account", "email", "status", "accepted_current_terms"], rows)


def _status(member: Member) -> str:
    if member.team.disqualified_for:
        return "disqualified"
    return "approved" if member.is_approved else "waiting"
