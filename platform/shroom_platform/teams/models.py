import secrets

from django.db import models

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition

LONGEST_TEAM_NAME = 60


def new_invitation() -> str:
    return secrets.token_urlsafe(16)


class Team(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=LONGEST_TEAM_NAME)
    name_key = models.TextField(editable=False)
    """The name without its case and spacing."""
    invitation = models.CharField(max_length=32, unique=True, default=new_invitation)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name_key"]
        constraints = [models.UniqueConstraint("competition", "name_key", name="one_team_per_name")]

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+")
    """The team's, repeated so that the database can keep a person to one team."""
    joined_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "user", name="one_team_per_person")]
