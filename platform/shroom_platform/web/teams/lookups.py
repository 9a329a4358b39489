"""Fetching and authorizing for the pages of teams."""

from shroom_platform.competitions.models import Competition
from shroom_platform.teams.models import Team
from shroom_platform.web.missing import NotHere


def inviting_team(competition: Competition, invitation: str) -> Team:
    """Return the team that an invitation link leads to. Knowing the link is the permission."""
    if team := competition.teams.filter(invitation=invitation).first():
        return team
    cause = "This invitation no longer works: its team has a new link, or is gone."
    raise NotHere(f"{cause} Ask a member for the link on their Team page.")
