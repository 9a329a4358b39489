"""Telling participants things. No message holds a score, so none can break a phase's visibility."""

from django.conf import settings
from django.db.models import QuerySet

from shroom_platform.competitions.models import Competition
from shroom_platform.mail.sending import send_later
from shroom_platform.teams.models import Member, Team


def write_to(competition: Competition, members: QuerySet[Member], subject: str, text: str) -> None:
    addresses = members.filter(is_approved=True).values_list("user__email", flat=True)
    link = f"{settings.SITE_URL}{competition.get_absolute_url()}\n" if settings.SITE_URL else ""
    send_later(addresses, f"[{competition}] {subject}", f"{text}\n\n{competition}\n{link}")


def tell(team: Team, subject: str, text: str) -> None:
    """On the team's pages, and by email if the site has it."""
    team.notices.create(text=text)
    write_to(team.competition, team.members.all(), subject, f"To the team {team}:\n\n{text}")
