from django.db import models

from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.submissions.models import Score
from shroom_platform.teams.models import Team

OVERALL = ""
"""In place of a metric's name: the competition's own ranking."""


class Standing(models.Model):
    """The score that counts for a team. Derived from the entries, by `standings` alone."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(SplitVersion, models.CASCADE, related_name="+")
    metric = models.CharField(max_length=50, blank=True)
    team = models.ForeignKey(Team, models.CASCADE, related_name="standings")
    score = models.ForeignKey(Score, models.CASCADE, related_name="standings")
    entries = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint("phase", "version", "metric", "team", name="one_standing_each")
        ]


class Snapshot(models.Model):
    """One ranking as it was published. Publishing again adds new ones, and keeps these."""

    phase = models.ForeignKey(Phase, models.PROTECT, related_name="snapshots")
    split = models.ForeignKey(Split, models.PROTECT, related_name="+")
    version = models.ForeignKey(SplitVersion, models.PROTECT, related_name="+")
    metric = models.CharField(max_length=50, blank=True)
    ranked_by = models.JSONField()
    rows = models.JSONField()
    published_at = models.DateTimeField()
