"""Making and joining teams."""

import unicodedata

from django.contrib.auth.models import AnonymousUser
from django.db import IntegrityError, transaction

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.teams.models import LONGEST_TEAM_NAME, Member, Team
from shroom_scoring.problems import printable, refusal


def team_of(user: User | AnonymousUser, competition: Competition) -> Team | None:
    if not isinstance(user, User):
        return None
    return competition.teams.filter(members__user=user).first()


def ensure_team(competition: Competition, name: str) -> Team:
    """The team of this name, made if it is new."""
    existing = competition.teams.filter(name_key=_key(printable(" ".join(name.split())))).first()
    return existing or create_team(competition, name)


def create_team(competition: Competition, name: str) -> Team:
    name = " ".join(name.split())
    if not _key(name) or len(name) > LONGEST_TEAM_NAME or printable(name) != name:
        raise refusal(
            "bad-name", f"A team's name needs 1 to {LONGEST_TEAM_NAME} visible characters."
        )
    try:
        with transaction.atomic():
            return Team.objects.create(competition=competition, name=name, name_key=_key(name))
    except IntegrityError:
        text = f'"{name}" is taken. To join that team, ask a member for its invitation link.'
        raise refusal("name-taken", text) from None


@transaction.atomic
def join_team(user: User, team: Team) -> None:
    team.competition.lock()
    if team.competition.annotators.filter(user=user).exists():
        raise refusal("annotates", f"{user} annotates {team.competition}, and so can't compete.")
    member, _ = Member.objects.get_or_create(
        user=user, competition=team.competition, defaults={"team": team}
    )
    if member.team_id != team.pk:
        raise refusal("has-team", f'{user} is already in the team "{member.team}".')


@transaction.atomic
def found_team(user: User, competition: Competition, name: str) -> Team:
    team = create_team(competition, name)
    join_team(user, team)
    return team


def _key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


@transaction.atomic
def add_annotator(user: User, competition: Competition) -> None:
    competition.lock()
    if competition.members.filter(user=user).exists():
        raise refusal("competes", f"{user} competes in {competition}, and so can't annotate it.")
    competition.annotators.get_or_create(user=user)
