"""The reports that organizers ask for, and the studies that pages do."""

from typing import Any

from django.db import models

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.jobs.models import Job, State
from shroom_worker.transport.app import CPU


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


class Study(Job):
    """The job that works out a heavy part of a page, and its result. See `study_jobs.py`."""

    task_name = "shroom.study"
    time_scale = 20

    key = models.CharField(max_length=64, unique=True)
    requested_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    progress = models.JSONField(default=dict)
    """The `step` under way, and how many of its `total` parts are `done`."""
    work = models.BinaryField()
    result = models.BinaryField(null=True)
    """Like `work`, this is a pickle, so backups and restores leave studies out."""

    class Meta(Job.Meta):
        verbose_name_plural = "studies"

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}
