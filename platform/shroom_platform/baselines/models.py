"""Runs of detectors, their chunks, the workers that score them, and the resulting baselines."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Track
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import extras_of, inputs_of_version
from shroom_platform.jobs import timing
from shroom_platform.jobs.models import Job, State
from shroom_platform.submissions.models import Submission
from shroom_scoring.kinds.baselines import Example
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport import protocol
from shroom_worker.transport.app import CPU


def examples_in(
    version: SplitVersion, track: Track, positions: list[int] | None = None
) -> list[Example]:
    """Return datapoints as detectors get them: with the track's public fields, and no gold."""
    kind = track.competition.kind
    items = inputs_of_version(version, kind).items
    if positions is not None:
        items = [items[position] for position in positions]
    if kind.task.public:
        extras = extras_of(version, None if positions is None else [item.key for item in items])
        items = [replace(item, extra=extras[item.key]) for item in items]
    return [kind.baselines.public_example(item, model_aware=track.is_model_aware) for item in items]


class Run(Job):
    """A run of the detectors that share one pass over the data, for one track's boards.

    It is held while its chunks are scored. Its own job is the last step, which writes the
    predictions.
    """

    task_name = "shroom.finish_run"
    time_scale = 10

    track = models.ForeignKey(Track, models.CASCADE, related_name="runs")
    detectors = models.JSONField()
    choices = models.JSONField()
    targets = models.ManyToManyField(SplitVersion, related_name="+")
    """The versions that it writes predictions for. A selection's run has none."""
    fit = models.ForeignKey(SplitVersion, models.PROTECT, null=True, related_name="+")
    """The version with public gold on which its scores are calibrated."""
    borrowed_fits = models.ManyToManyField(SplitVersion, related_name="+")
    """The versions of other tracks, with public gold, on which it is fitted too."""
    members = models.ManyToManyField("self", symmetrical=False, related_name="+")
    """The runs whose scores it combines, if it is an ensemble."""
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def run_choices(self) -> RunChoices:
        return RunChoices(**self.choices)

    def fits(self) -> list[SplitVersion]:
        """Return all the versions that it is fitted on, in the same order for every track."""
        versions = [*self.borrowed_fits.select_related("split__track"), self.fit]
        return sorted(filter(None, versions), key=lambda version: str(version.split))

    def outdated_fit(self) -> Split | None:
        """Return a split that it was fitted on and that has been corrected since, if any."""
        return next((each.split for each in self.fits() if each.split.current_id != each.pk), None)

    def outdated_target(self) -> Split | None:
        """Return a split that it predicts and whose datapoints have changed since, if any."""
        kind = self.track.competition.kind
        for version in self.targets.select_related("split__current"):
            if version != version.split.version:
                versions = (version, version.split.version)
                then, now = (inputs_of_version(each, kind).items for each in versions)
                if [(x.key, x.inputs) for x in then] != [(x.key, x.inputs) for x in now]:
                    return version.split
        return None

    def failed_models(self) -> dict[str, str]:
        """Return why each model's chunks failed, by the name that they were planned for."""
        failed = self.chunks.filter(state=State.FAILED).exclude(model="").order_by("pk")
        return dict(failed.values_list("model", "error"))

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}


class Chunk(Job):
    """A batch of a run's datapoints, which one worker scores in one go."""

    task_name = protocol.SCORE_CHUNK

    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks")
    version = models.ForeignKey(SplitVersion, models.PROTECT, related_name="+")
    positions = models.JSONField()
    size = models.PositiveIntegerField()
    model = models.TextField(blank=True, default="")
    """The model that it was planned for. The run's choices may since have replaced that."""
    queue = models.CharField(max_length=10)
    packed_result = models.BinaryField(null=True)
    device = models.CharField(max_length=200, blank=True)
    seconds = models.FloatField(default=0)

    def message(self) -> dict[str, Any]:
        run = self.run
        assignment = protocol.Assignment(
            run=run.pk,
            chunk=self.pk,
            attempt=self.attempt + 1,
            heartbeat_seconds=timing.lease().total_seconds() / 4,
            detectors=run.detectors,
            choices=run.run_choices,
            examples=examples_in(self.version, self.version.split.track, self.positions),
        )
        # A worker can't ask whether a chunk is done, so a message lapses when the next is due.
        expires = self.resend_delay().total_seconds()
        return {"queue": self.queue, "args": [assignment.as_json()], "expires": expires}

    def resend_delay(self) -> timedelta:
        return timedelta(seconds=2 * timing.soft_limit())


class WorkerQuerySet(models.QuerySet["Worker"]):
    def listening(self) -> "WorkerQuerySet":
        """Keep the workers that have announced themselves recently."""
        silence = timedelta(seconds=3 * protocol.PRESENCE_SECONDS)
        return self.filter(seen_at__gte=timezone.now() - silence)

    def names_on(self, queue: str) -> list[str]:
        """Return the names of the workers that are listening on a queue."""
        return list(self.listening().filter(queue=queue).values_list("name", flat=True))


class Worker(models.Model):
    """A baseline worker that has announced itself."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=10)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()


class Baseline(models.Model):
    """The name and method of a submission that has no team, and is a baseline on the boards."""

    submission = models.OneToOneField(Submission, models.CASCADE, related_name="baseline")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="baselines")
    """The run that made it, or None for a file that an organizer uploaded."""
    name = models.CharField(max_length=100)
    method = models.TextField(blank=True)
    signature = models.TextField()
    notes = models.JSONField(default=list)
    fallbacks = models.JSONField(default=dict)
    is_proxy = models.BooleanField(default=False)
    is_removed = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("baseline", args=[self.pk])
