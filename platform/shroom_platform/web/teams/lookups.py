"""Fetching and authorizing for the pages of teams."""

from django.shortcuts import get_object_or_404

from shroom_platform.competitions.models import Competition
from shroom_platform.teams.models import Team


def inviting_team(competition: Competition, invitation: str) -> Team:
    """Return the team that an invitation link leads to. Knowing the link is the permission."""
    return get_object_or_404(competition.teams, invitation=invitation)
