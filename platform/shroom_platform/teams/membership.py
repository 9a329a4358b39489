"""Making, joining and leaving teams."""

import unicodedata

from django.contrib.auth.models import AnonymousUser
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.competitions.models import Competition, Registration
from shroom_platform.teams.models import LONGEST_TEAM_NAME, Member, Team, new_invitation
from shroom_scoring.problems import printable, refusal


def membership(user: User | AnonymousUser, competition: Competition) -> Member | None:
    """Approved or not."""
    if not isinstance(user, User):
        return None
    return competition.members.select_related("team").filter(user=user).first()


def team_of(user: User | AnonymousUser, competition: Competition) -> Team | None:
    member = membership(user, competition)
    return member.team if member and member.is_approved else None


def ensure_team(competition: Competition, name: str) -> Team:
    """The team of this name, made if it is new."""
    existing = competition.teams.filter(name_key=_key(printable(" ".join(name.split())))).first()
    return existing or create_team(competition, name)


def create_team(competition: Competition, name: str) -> Team:
    return _save_as(Team(competition=competition), name)


@transaction.atomic
def rename_team(team: Team, name: str, by: User) -> None:
    before = team.name
    if _save_as(team, name).name != before:
        record(team.competition, by, "teams", f'Renamed "{before}" to "{team}".')


@transaction.atomic
def _save_as(team: Team, name: str) -> Team:
    name = " ".join(name.split())
    if not _key(name) or len(name) > LONGEST_TEAM_NAME or printable(name) != name:
        raise refusal(
            "bad-name", f"A team's name needs 1 to {LONGEST_TEAM_NAME} visible characters."
        )
    team.competition.lock()
    if team.competition.teams.filter(name_key=_key(name)).exclude(pk=team.pk).exists():
        text = f'"{name}" is taken. To join that team, ask a member for its invitation link.'
        raise refusal("name-taken", text)
    team.name, team.name_key = name, _key(name)
    team.save(update_fields=["name", "name_key"] if team.pk else None)
    return team


def _key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def refuse_if_full(team: Team, newcomers: int) -> None:
    most = team.competition.team_size
    if most and team.members.count() + newcomers > most:
        raise refusal("team-full", f'"{team}" has no room: the largest team allowed is {most}.')


@transaction.atomic
def join_team(user: User, team: Team, by: User | None = None, *, approved: bool = True) -> None:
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
    record(competition, by, "teams", f'{user} {"joined" if approved else "applied to"} "{team}".')


@transaction.atomic
def register(user: User, competition: Competition, team: Team | str, *, accepts: bool) -> None:
    """A person's own way in: to a team that invited them, or to a new one of this name."""
    competition.lock()
    if competition.terms and not accepts:
        raise refusal("terms", "Please accept the terms to take part.")
    accept_terms(user, competition)
    joined = create_team(competition, team) if isinstance(team, str) else team
    join_team(user, joined, user, approved=competition.registration == Registration.OPEN)


def owes_acceptance(user: User, competition: Competition) -> bool:
    """Whether there are terms that this person hasn't accepted as they read now."""
    accepted = competition.acceptances.filter(user=user, terms=competition.terms)
    return bool(competition.terms) and not accepted.exists()


def accept_terms(user: User, competition: Competition) -> None:
    if owes_acceptance(user, competition):
        competition.acceptances.create(user=user, terms=competition.terms)


@transaction.atomic
def leave_team(member: Member) -> None:
    member.competition.lock()
    if member.is_approved and (member.team.submissions.exists() or member.team.disqualified_for):
        text = "Your team has a record here, and a new one would start with a new quota."
        raise refusal("has-entries", f"{text} Ask an organizer to move you.")
    remove_member(member, member.user)


@transaction.atomic
def remove_member(member: Member, by: User) -> None:
    member.competition.lock()
    record(member.competition, by, "teams", f'Removed {member.user} from "{member.team}".')
    member.delete()
    after_departure(member.team)


def after_departure(team: Team) -> None:
    """Whoever left knows the invitation link. A team with nothing in it frees its name."""
    if team.members.exists() or team.submissions.exists():
        renew_invitation(team)
    else:
        team.delete()


def renew_invitation(team: Team) -> None:
    team.invitation = new_invitation()
    team.save(update_fields=["invitation"])


@transaction.atomic
def add_annotator(user: User, competition: Competition) -> None:
    competition.lock()
    if competition.members.filter(user=user).exists():
        raise refusal("competes", f"{user} competes in {competition}, and so can't annotate it.")
    competition.annotators.get_or_create(user=user)
