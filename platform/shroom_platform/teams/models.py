"""The tables of teams, their members, and what belongs to them."""

import secrets
from functools import partial

from django.db import models

from shroom_platform.accounts.models import User
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Competition, Phase

LONGEST_TEAM_NAME = 60


new_invitation = partial(secrets.token_urlsafe, 16)
"""Returns the secret part of a new invitation link."""


class Team(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=LONGEST_TEAM_NAME)
    name_key = models.TextField(editable=False)
    """The name without case or spaces, which must be unique in the competition."""
    invitation = models.CharField(max_length=32, unique=True, default=new_invitation)
    disqualified_for = models.CharField(max_length=300, blank=True)
    """Why the team is disqualified, or an empty string if it isn't."""
    upload_times = models.JSONField(default=list, editable=False)
    """The times of its uploads in the last minute, refused ones included, for the rate limit."""
    affiliation = models.CharField(max_length=200, blank=True)
    member_names = models.CharField(max_length=500, blank=True)
    """Its members' names as it wants them printed. Those of their accounts aren't public."""
    paper_url = models.URLField(max_length=300, blank=True)
    code_url = models.URLField(max_length=300, blank=True)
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
    """The team's competition, repeated so that a constraint can keep a person to one team."""
    is_approved = models.BooleanField(default=True)
    joined_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "user", name="one_team_per_person")]

    def __str__(self) -> str:
        return self.user.username


class Acceptance(models.Model):
    """A person's acceptance of the terms, with the wording that they accepted."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="acceptances")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    terms = models.TextField()
    accepted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]


class Dismissal(models.Model):
    """Tells a person that an organizer refused or removed them, until they register again."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="dismissals")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("competition", "user", name="one_dismissal_each")]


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
    """A message shown on a team's pages. It never holds a score."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="notices")
    text = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
