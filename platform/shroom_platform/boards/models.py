"""What is stored of boards: standings, snapshots, resamples and rescoring jobs."""

from typing import Any

from django.db import models

from shroom_platform.competitions.models import Part, Phase
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs.models import Job
from shroom_platform.submissions.models import Score
from shroom_platform.teams.models import Team
from shroom_worker.transport.app import CPU

OVERALL = ""
"""Stands in for a metric's name, to mean the competition's official ranking."""


class Standing(models.Model):
    """The score that counts for a team on a board. Only `standings.py` writes these rows."""

    phase = models.ForeignKey(Phase, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(SplitVersion, models.CASCADE, related_name="+")
    metric = models.CharField(max_length=50, blank=True)
    team = models.ForeignKey(Team, models.CASCADE, related_name="standings")
    score = models.ForeignKey(Score, models.CASCADE, related_name="standings")
    entries = models.PositiveIntegerField()
    """How many scored entries the team has that could count."""

    class Meta:
        constraints = [
            models.UniqueConstraint("phase", "version", "metric", "team", name="one_standing_each")
        ]


class Snapshot(models.Model):
    """One ranking as it was published. Publishing again adds new snapshots, and keeps the old."""

    phase = models.ForeignKey(Phase, models.PROTECT, related_name="snapshots")
    split = models.ForeignKey(Split, models.PROTECT, related_name="+")
    version = models.ForeignKey(SplitVersion, models.PROTECT, related_name="+")
    metric = models.CharField(max_length=50, blank=True)
    ranked_by = models.JSONField()
    rows = models.JSONField()
    metrics = models.JSONField()
    """The board's metrics as they were defined then."""
    uncertainty = models.JSONField()
    """Each row's intervals and possible ranks, by its score's id."""
    published_at = models.DateTimeField()


class Rescoring(Job):
    """The job that computes a finished score again, after its competition's metrics changed.

    It also adds a new score's private part and whole, so that no status depends on private gold.
    It is a job of its own, so the score stays in use meanwhile and a failure refunds no quota.
    """

    task_name = "shroom.rescore"

    score = models.ForeignKey(Score, models.CASCADE, related_name="rescorings")

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}  # New uploads don't wait behind this queue.


class MetricRun(Job):
    """The job that computes one of a task's own metrics for a score, and then its resamples."""

    task_name = "shroom.run_metric"
    time_scale = 30  # far above the metric's own limit, which is the one that should end it

    score = models.ForeignKey(Score, models.CASCADE, related_name="metric_runs")
    part = models.CharField(max_length=10, choices=Part, blank=True)
    """The key in the score's `other_parts` that this run fills, or "" for its own fields."""
    metric = models.CharField(max_length=50)
    digest = models.CharField(max_length=64)
    """The hash of the code that the score's signature names."""
    value = models.FloatField(null=True)
    """The metric's value, once only its resamples are left to do."""
    drawn = models.JSONField(default=list)
    """Its values in the resamples so far, with None where it is undefined."""
    traceback = models.TextField(blank=True)
    """The error that the metric raised. It may quote the gold."""

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}


class StoredResamples(models.Model):
    """A score's metrics in each resample.

    They have tables of their own, so that lists of scores stay quick to read.
    """

    layout = models.JSONField()
    """`Resampled.size`, and the metrics that the two fields below hold, in their order."""
    vectors = models.BinaryField()
    hits = models.BinaryField()
    """Which datapoints were got right, a bit for each. With the predictions, this is the gold."""

    class Meta:
        abstract = True


class Resamples(StoredResamples):
    """The resamples of a score's own part."""

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="resamples")

    class Meta:
        app_label = "analysis"  # its table and its migrations are those of `reports`


class PartResamples(StoredResamples):
    """The resamples of one of a score's `other_parts`."""

    score = models.ForeignKey(Score, models.CASCADE, related_name="+", db_index=False)
    part = models.CharField(max_length=10, choices=Part)

    class Meta:
        constraints = [models.UniqueConstraint("score", "part", name="resamples_once_per_part")]
