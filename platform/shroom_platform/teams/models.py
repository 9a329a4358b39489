import secrets

from django.db import models

from shroom_platform.accounts.models import User
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Competition, Phase

LONGEST_TEAM_NAME = 60


def new_invitation() -> str:
    return secrets.token_urlsafe(16)


class Team(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=LONGEST_TEAM_NAME)
    name_key = models.TextField(editable=False)
    """The name without its case and spacing."""
    invitation = models.CharField(max_length=32, unique=True, default=new_invitation)
    disqualified_for = models.CharField(max_length=300, blank=True)
    """The reason. Empty for a team in good standing."""
    upload_times = models.JSONField(default=list, editable=False)
    """Of its uploads in the last minute, refused ones included."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name_key"]
        constraints = [models.UniqueConstraint("competition", "name_key", name="one_team_per_name")]

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="members")
    """The team's, repeated so that the database can keep a person to one team."""
    is_approved = models.BooleanField(default=True)
    joined_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "user", name="one_team_per_person")]

    def __str__(self) -> str:
        return self.user.username


class Acceptance(models.Model):
    """A person's acceptance of the terms, as they read then."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    terms = models.TextField()
    accepted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]


class Extension(models.Model):
    """A later deadline for one team."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="extensions")
    phase = models.ForeignKey(Phase, models.CASCADE, related_name="extensions")
    closes_at = models.DateTimeField()
    closes_zone = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint("team", "phase", name="one_extension_per_phase")]

    @property
    def closes(self) -> Moment:
        return Moment(self.closes_at, self.closes_zone, is_deadline=True)


class Notice(models.Model):
    """Something that a team was told. It never holds a score."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="notices")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
