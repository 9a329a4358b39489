"""Making, joining and leaving teams, and writing to their members.

No message holds a score, so none can reveal a blind phase's results.
"""

import unicodedata
from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import F, QuerySet

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.competitions.models import Competition, Registration
from shroom_platform.mail.tasks import send_later
from shroom_platform.teams.models import LONGEST_TEAM_NAME, Extension, Member, Team, new_invitation
from shroom_scoring.problems import printable, refusal


def membership(user: User | AnonymousUser, competition: Competition) -> Member | None:
    """Return the user's membership in the competition, even if it awaits approval."""
    if not isinstance(user, User):
        return None
    return competition.members.select_related("team").filter(user=user).first()


def team_of(user: User | AnonymousUser, competition: Competition) -> Team | None:
    """Return the user's team in the competition, or None unless they are an approved member."""
    member = membership(user, competition)
    return member.team if member and member.is_approved else None


def team_named(competition: Competition, name: str) -> Team | None:
    """Return the team with this name, whatever its case and spacing."""
    return competition.teams.filter(name_key=_name_key(printable(" ".join(name.split())))).first()


def ensure_team(competition: Competition, name: str) -> Team:
    """Return the team with this name, and create it first if there is none."""
    return team_named(competition, name) or create_team(competition, name)


def create_team(competition: Competition, name: str) -> Team:
    return _save_with_name(Team(competition=competition), name)


@transaction.atomic
def rename_team(team: Team, name: str, by: User) -> None:
    before = team.name
    _save_with_name(team, name)
    if team.name != before:
        record(team.competition, by, "teams", f'Renamed "{before}" to "{team}".')


@transaction.atomic
def _save_with_name(team: Team, name: str) -> Team:
    """Save the team under this name, or refuse a name that is invalid or taken."""
    name = " ".join(name.split())
    if not _name_key(name) or len(name) > LONGEST_TEAM_NAME or printable(name) != name:
        raise refusal(
            "bad-name", f"A team's name needs 1 to {LONGEST_TEAM_NAME} visible characters."
        )
    team.competition.lock()
    if team.competition.teams.filter(name_key=_name_key(name)).exclude(pk=team.pk).exists():
        text = f'"{name}" is taken. To join that team, ask a member for its invitation link.'
        raise refusal("name-taken", text)
    team.name, team.name_key = name, _name_key(name)
    team.save(update_fields=["name", "name_key"] if team.pk else None)
    return team


def _name_key(name: str) -> str:
    """Return the name without case, spaces or invisible characters, to compare it with others."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    visible = (char for char in folded if unicodedata.category(char) != "Cf")
    return "".join(char for char in visible if not char.isspace())


def obstacle_to_joining(team: Team, newcomers: int = 1) -> str:
    """Say why the team can't take so many more people, or return "" if it can."""
    limit = team.competition.team_size
    if limit and team.members.count() + newcomers > limit:
        return f'"{team}" has no room: the largest team allowed is {limit}.'
    return ""


def refuse_if_full(team: Team, newcomers: int) -> None:
    if obstacle := obstacle_to_joining(team, newcomers):
        raise refusal("team-full", obstacle)


@transaction.atomic
def join_team(user: User, team: Team, by: User | None = None, *, approved: bool = True) -> None:
    """Add a user to a team. With `approved=False`, they wait for an organizer's approval."""
    competition = team.competition
    competition.lock()
    if member := membership(user, competition):
        if member.team != team:
            raise refusal("has-team", f'{user} is already in the team "{member.team}".')
        return
    if competition.annotators.filter(user=user).exists():
        raise refusal("annotates", f"{user} annotates {competition}, and so can't compete.")
    refuse_if_full(team, 1)
    team.members.create(user=user, competition=competition, is_approved=approved)
    competition.dismissals.filter(user=user).delete()
    verb = "joined" if approved else "applied to"
    record(competition, by, "teams", f'{ACCOUNT} {verb} "{team}".', user)


@transaction.atomic
def register(
    user: User, competition: Competition, team: Team | str, *, accepts: bool, leaves: bool = False
) -> None:
    """Sign a user up for a competition, and record that they accept its terms.

    `team` is the team that invited them, or the name for a new one. With `leaves`, they first
    leave the team that they are in, and stay approved if they were.
    """
    competition.lock()
    if competition.terms and not accepts:
        raise refusal("terms", "Please accept the terms to take part.")
    accept_terms(user, competition)
    is_approved = competition.registration == Registration.OPEN
    if leaves and (member := membership(user, competition)) and member.team != team:
        is_approved = is_approved or member.is_approved
        leave_team(member)
    joined = create_team(competition, team) if isinstance(team, str) else team
    join_team(user, joined, user, approved=is_approved)


def must_accept_terms(user: User, competition: Competition) -> bool:
    """Whether the competition has terms whose current wording the user hasn't accepted."""
    accepted = competition.acceptances.filter(user=user, terms=competition.terms)
    return bool(competition.terms) and not accepted.exists()


def accept_terms(user: User, competition: Competition) -> None:
    if must_accept_terms(user, competition):
        competition.acceptances.create(user=user, terms=competition.terms)


@transaction.atomic
def leave_team(member: Member) -> None:
    """Let a member leave their team, unless that would escape a quota or a disqualification."""
    member.competition.lock()
    if obstacle := obstacle_to_leaving(member):
        raise refusal("has-entries", obstacle)
    remove_member(member, member.user)


def obstacle_to_leaving(member: Member) -> str:
    """Say why a member can't leave their team by themselves, or return "" if they can."""
    if member.is_approved and (member.team.submissions.exists() or member.team.disqualified_for):
        text = "Your team has a record here, and a new one would start with a new quota."
        return f"{text} Ask an organizer to move you, or to merge the two teams."
    return ""


@transaction.atomic
def remove_member(member: Member, by: User) -> None:
    member.competition.lock()
    record(member.competition, by, "teams", f'Removed {ACCOUNT} from "{member.team}".', member.user)
    member.delete()
    tidy_after_departure(member.team, member)


def dismiss(member: Member, by: User) -> None:
    """Remove a member or an applicant as an organizer, and tell them on the site and by email."""
    competition, user = member.competition, member.user
    if member.is_approved:
        text = f"An organizer has removed you from the team {member.team}."
    else:
        text = f"An organizer has refused your application with the team {member.team}."
    remove_member(member, by)
    competition.dismissals.update_or_create(user=user, defaults={"text": text})
    _email(competition, [user.email], "Your registration", text)


def dismissal_of(user: User | AnonymousUser, competition: Competition) -> str:
    """Return what an organizer did to the user's registration, until they register again."""
    found = competition.dismissals.filter(user=user).first() if isinstance(user, User) else None
    return found.text if found else ""


def tidy_after_departure(team: Team, leaver: Member) -> None:
    """Renew the team's invitation link, unless the person who left had only applied.

    A team with no members, uploads or ruling left is deleted instead, which frees its name.
    """
    if not (team.members.exists() or team.submissions.exists() or team.disqualified_for):
        team.delete()
    elif leaver.is_approved:
        renew_invitation(team)


def renew_invitation(team: Team) -> None:
    team.invitation = new_invitation()
    team.save(update_fields=["invitation"])


@transaction.atomic
def add_annotator(user: User, competition: Competition) -> None:
    competition.lock()
    if competition.members.filter(user=user).exists():
        raise refusal("competes", f"{user} competes in {competition}, and so can't annotate it.")
    competition.annotators.get_or_create(user=user)


def extensions_of(user: User | AnonymousUser, competition: Competition) -> dict[int, Extension]:
    """Return the extensions of the user's team that outlast the deadline, by their phase's id."""
    team = team_of(user, competition)
    if team is None:
        return {}
    later = team.extensions.filter(closes_at__gt=F("phase__closes_at"))
    return {extension.phase_id: extension for extension in later}


def email_members(
    competition: Competition, members: QuerySet[Member], subject: str, text: str
) -> None:
    """Email those of the members who are approved, if the site can send email."""
    addresses = members.filter(is_approved=True).values_list("user__email", flat=True)
    _email(competition, addresses, subject, text)


def _email(competition: Competition, addresses: Iterable[str], subject: str, text: str) -> None:
    link = f"{settings.SITE_URL}{competition.get_absolute_url()}\n" if settings.SITE_URL else ""
    send_later(addresses, f"[{competition}] {subject}", f"{text}\n\n{competition}\n{link}")


def notify_team(team: Team, subject: str, text: str) -> None:
    """Show a notice on the team's pages, and email it to the members if the site can."""
    team.notices.create(text=text)
    email_members(team.competition, team.members.all(), subject, f"To the team {team}:\n\n{text}")
