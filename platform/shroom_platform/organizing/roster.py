"""The organizers' lists of teams and participants."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.searching import search_terms
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Competition
from shroom_platform.teams.models import Acceptance, Member, Team


def find_teams(competition: Competition, search: str) -> QuerySet[Team]:
    """Return the teams whose name, or a member's name or address, contains each search term.

    Each team has the number of its submissions as `uploads`.
    """
    teams = competition.teams.all()
    for term in search_terms(search):
        people = Q(user__username__icontains=term) | Q(user__email__icontains=term)
        has_person = Exists(competition.members.filter(people, team=OuterRef("pk")))
        teams = teams.filter(Q(name__icontains=term) | has_person)
    teams = teams.annotate(uploads=Count("submissions"))
    return teams.order_by("name_key").prefetch_related("members__user")


def applicants(competition: Competition) -> QuerySet[Member]:
    """Return the people who are waiting for approval."""
    return competition.members.select_related("user", "team").filter(is_approved=False)


def members_with_email(competition: Competition) -> QuerySet[Member]:
    """Return the approved participants who have an email address."""
    approved = competition.members.select_related("user").filter(is_approved=True)
    return approved.exclude(user__email="")


def members_with_acceptances(team: Team) -> list[tuple[Member, Acceptance | None]]:
    """Return each member of the team with their latest acceptance of the terms."""
    acceptances = team.competition.acceptances.filter(user__memberships__team=team)
    latest = {each.user_id: each for each in acceptances}
    return [(member, latest.get(member.user_id)) for member in team.members.select_related("user")]


def export_contacts(competition: Competition, by: User) -> Table:
    """Return every participant's team and address, and record the download in the audit log."""
    record(competition, by, "download", "Downloaded the participants' contacts.")
    current = competition.acceptances.filter(terms=competition.terms)
    accepted = {each.user_id: each.accepted_at.isoformat(timespec="seconds") for each in current}
    members = competition.members.select_related("team", "user").order_by("team__name_key", "pk")
    rows = [
        (
            member.team.name,
            member.user.username,
            member.user.email,
            _status(member),
            accepted.get(member.user_id),
        )
        for member in members
    ]
    return Table(["team", "account", "email", "status", "accepted_current_terms"], rows)


def _status(member: Member) -> str:
    if member.team.disqualified_for:
        return "disqualified"
    return "approved" if member.is_approved else "waiting"
