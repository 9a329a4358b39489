"""Messages to participants. None holds a score, so none can reveal a blind phase's results."""

from django.conf import settings
from django.db.models import QuerySet

from shroom_platform.competitions.models import Competition
from shroom_platform.mail.sending import send_later
from shroom_platform.teams.models import Member, Team


def email_members(
    competition: Competition, members: QuerySet[Member], subject: str, text: str
) -> None:
    """Email those of the members who are approved, if the site can send email."""
    addresses = members.filter(is_approved=True).values_list("user__email", flat=True)
    link = f"{settings.SITE_URL}{competition.get_absolute_url()}\n" if settings.SITE_URL else ""
    send_later(addresses, f"[{competition}] {subject}", f"{text}\n\n{competition}\n{link}")


def notify_team(team: Team, subject: str, text: str) -> None:
    """Show a notice on the team's pages, and email it to the members if the site can."""
    team.notices.create(text=text)
    email_members(team.competition, team.members.all(), subject, f"To the team {team}:\n\n{text}")
