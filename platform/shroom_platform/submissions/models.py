from typing import Any

from django.db import models
from django.urls import reverse

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs.models import Job, State
from shroom_platform.teams.models import Team
from shroom_worker.app import SCORING

_STATUS_OF_STATE: dict[str, str] = {
    State.FAILED: "failed",
    State.RUNNING: "scoring",
    State.WAITING: "queued",
    State.DONE: "scored",
}
STATUSES = ("scoring", "queued", "failed", "received", "scored")
"""A submission has the first of these that any of its entries has."""


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def with_entries(self) -> "SubmissionQuerySet":
        entries = Entry.objects.select_related("phase", "split__track__competition").defer("packed")
        return self.select_related("competition", "team", "user").prefetch_related(
            models.Prefetch("entries", entries), "entries__scores"
        )


class Submission(models.Model):
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="submissions")
    """None for a baseline."""
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    received_at = models.DateTimeField()
    file_name = models.CharField(max_length=200)
    file_hash = models.CharField(max_length=64)
    choices = models.JSONField()
    """The phase, track and fields that the sender picked."""
    system = models.CharField(max_length=100, blank=True)
    description = models.TextField(blank=True)
    answers = models.JSONField(default=dict, blank=True)
    file_warnings = models.JSONField()

    objects = SubmissionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def status(self) -> str:
        return min((entry.status for entry in self.entries.all()), key=STATUSES.index)

    @property
    def is_pending(self) -> bool:
        return self.status in ("queued", "scoring")

    @property
    def warnings(self) -> list[dict[str, object]]:
        """About the file, and then about its scores."""
        scores = [entry.score for entry in self.entries.all() if entry.score]
        return [*self.file_warnings, *(warning for score in scores for warning in score.warnings)]


class Upload(models.Model):
    """A submission's bytes as they came, apart so that lists of submissions stay light."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True)
    packed = models.BinaryField()


class Entry(models.Model):
    """A submission's predictions for one board."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="entries")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="entries")
    split = models.ForeignKey(Split, models.PROTECT, related_name="entries")
    checked_against = models.ForeignKey(SplitVersion, models.PROTECT, related_name="+")
    packed = models.BinaryField()
    """The parsed predictions by item key. Scoring starts from these, never from the file."""

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint("submission", "phase", "split", name="one_entry_per_board")
        ]

    @property
    def score(self) -> "Score | None":
        """On the split's current version. None while that has no gold."""
        return next((s for s in self.scores.all() if s.version_id == self.split.current_id), None)

    @property
    def metrics(self) -> dict[str, float | None] | None:
        score = self.score
        return self.split.kind.ordered(score.metrics) if score and score.metrics else None

    @property
    def status(self) -> str:
        return _STATUS_OF_STATE[self.score.state] if self.score else "received"


class Score(Job):
    task_name = "shroom.score"

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="scores")
    version = models.ForeignKey(SplitVersion, models.PROTECT, related_name="scores")
    metrics = models.JSONField(null=True)
    signature = models.TextField(blank=True)
    warnings = models.JSONField(default=list)

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint("entry", "version", name="one_score_per_version")]

    def message(self) -> dict[str, Any]:
        return {"queue": SCORING, "args": [self.pk]}
