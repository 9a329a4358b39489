"""The stored resamples of scores, and the reports that organizers ask for."""

from typing import Any

from django.db import models

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import Job, State
from shroom_platform.submissions.models import Score
from shroom_worker.transport.app import CPU


class Resamples(models.Model):
    """A score's metrics in each resample. A row is never changed.

    They have a table of their own, so that lists of scores stay quick to read.
    """

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="resamples")
    layout = models.JSONField()
    """The number of datapoints, and the metrics that the two fields below hold, in their order."""
    vectors = models.BinaryField()
    hits = models.BinaryField()
    """Which datapoints were got right, a bit for each. With the predictions, this is the gold."""


class Report(Job):
    """The job that writes a competition's report, and the finished archive."""

    task_name = "shroom.write_report"
    time_scale = 20

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="reports")
    requested_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    requested_at = models.DateTimeField(auto_now_add=True)
    choices = models.JSONField(default=dict)
    """The phase, tracks and decimals that were asked for."""
    progress = models.JSONField(default=dict)
    """The `step` under way, and how many of its `total` parts are `done`."""
    archive = models.BinaryField(null=True)
    hidden = models.JSONField(default=list)
    """What the archive reveals that wasn't public."""

    @property
    def is_pending(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}
