"""Submissions, their entries on boards, and the entries' scores."""

from functools import cache
from typing import Any

from django.db import models
from django.urls import reverse

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs.models import Job, State
from shroom_platform.teams.models import Team
from shroom_scoring import Problem
from shroom_scoring.kinds.metrics import PENDING
from shroom_worker.transport.app import FIRST, LAST, SCORING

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
        """Fetch each submission with its entries, scores and standings, but no predictions."""
        entries = Entry.objects.select_related(
            "phase__competition", "split__track__competition", "split__current"
        ).defer("packed")
        return self.select_related("competition", "team", "user").prefetch_related(
            models.Prefetch("entries", entries), "entries__scores__standings"
        )


class Submission(models.Model):
    """One accepted upload, by a team or of a baseline. It has an entry for each board it covers."""

    competition = models.ForeignKey(Competition, models.PROTECT, related_name="submissions")
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="submissions")
    """The team that sent it. A baseline has none."""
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
    is_filed = models.BooleanField(default=False)
    """Whether an organizer uploaded it for the team, so that no deadline or quota applies."""
    is_withdrawn = models.BooleanField(default=False)
    voided_for = models.CharField(max_length=300, blank=True)
    """The reason why an organizer voided it. Empty if it isn't void."""

    objects = SubmissionQuerySet.as_manager()

    is_repeat = False
    """Whether the upload just made repeated this submission, and so got it back. Not stored."""
    remarks: tuple[Problem, ...] = ()
    """Warnings about what the repeated upload changed in this submission. They aren't stored."""
    new_entries: "list[Entry] | None" = None
    """Its entries if it has just been stored, so that the reply need not read them back."""

    class Meta:
        ordering = ["-received_at", "-pk"]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    def all_entries(self) -> list["Entry"]:
        return self.new_entries or list(self.entries.all())

    @property
    def status(self) -> str:
        return min((entry.status for entry in self.all_entries()), key=STATUSES.index)

    @property
    def is_pending(self) -> bool:
        return self.status in ("queued", "scoring")

    @property
    def is_set_aside(self) -> bool:
        """Whether it has been withdrawn or voided."""
        return self.is_withdrawn or bool(self.voided_for)

    def questions_and_answers(self) -> list[tuple[str, str | None]]:
        """Pair each question's text with its answer. An answer to no question goes by its key."""
        texts = {question.slug: question.text for question in self.competition.questions.all()}
        return [(texts.get(slug, slug), self.answers.get(slug)) for slug in texts | self.answers]


class Upload(models.Model):
    """A submission's original bytes. They are kept apart so that lists of submissions load fast."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True)
    packed = models.BinaryField()


class EntryQuerySet(models.QuerySet["Entry"]):
    def eligible(self) -> "EntryQuerySet":
        """Keep the entries that may count on a board."""
        return self.filter(
            is_outdated=False, submission__is_withdrawn=False, submission__voided_for=""
        )

    def not_failed(self) -> "EntryQuerySet":
        """Leave out the entries whose scoring has only ever failed."""
        return self.exclude(_only_failed())

    def charged(self) -> "EntryQuerySet":
        """Keep the entries that use up quota. One that the site failed to score doesn't."""
        return self.not_failed().filter(is_free=False)

    def uncharged_failures(self) -> "EntryQuerySet":
        """Keep the failed entries that would use up quota if they were scored after all."""
        return self.filter(_only_failed(), is_free=False)


@cache
def _only_failed() -> models.Q:
    """Build the condition that an entry has scores, and that all of them failed."""
    scores = Score.objects.filter(entry=models.OuterRef("pk"))
    return models.Q(models.Exists(scores), ~models.Exists(scores.exclude(state=State.FAILED)))


class Entry(models.Model):
    """A submission's predictions for one board."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="entries")
    phase = models.ForeignKey(Phase, models.PROTECT, related_name="entries")
    split = models.ForeignKey(Split, models.PROTECT, related_name="entries")
    checked_against = models.ForeignKey(SplitVersion, models.PROTECT, related_name="+")
    packed = models.BinaryField()
    """The parsed predictions by item key. Scoring starts from these, never from the file."""
    digest = models.CharField(max_length=64)
    """The hash of the parsed predictions, which is the same however the file was saved."""
    is_outdated = models.BooleanField(default=False)
    """Whether the split has gained datapoints since the upload, or their texts have changed."""
    is_free = models.BooleanField(default=False)
    """Whether it uses no quota, because it was refunded, filed by an organizer or sent before."""
    chosen_at = models.DateTimeField(null=True, blank=True)

    objects = EntryQuerySet.as_manager()

    new_scores: "list[Score] | None" = None
    """Its scores if it has just been stored, as for `Submission.new_entries`."""

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint("submission", "phase", "split", name="one_entry_per_board")
        ]

    @property
    def current_score(self) -> "Score | None":
        """Return its score on the split's current version, or its last if it is outdated.

        An entry has no score while its split has no gold.
        """
        scores = self.scores.all() if self.new_scores is None else self.new_scores
        if self.is_outdated:
            return max(scores, key=lambda score: score.pk, default=None)
        return next((s for s in scores if s.version_id == self.split.current_id), None)

    @property
    def exclusion(self) -> str | None:
        """Return the reason why it can't count on a board, or None if it can."""
        submission = self.submission
        if submission.voided_for:
            return "void"
        if submission.is_withdrawn:
            return "withdrawn"
        if self.is_outdated:
            return "outdated"
        if submission.team and submission.team.disqualified_for:
            return "disqualified"
        return None

    @property
    def status(self) -> str:
        score = self.current_score
        if score and any(warning["code"] == PENDING for warning in score.warnings):
            return "scoring"  # one of the task's own metrics has yet to give its value
        return _STATUS_OF_STATE[score.state] if score else "received"

    @property
    def error(self) -> str | None:
        """Return the reason why its scoring failed, or None if it hasn't."""
        score = self.current_score
        return score.error if score and score.state == State.FAILED else None


class Score(Job):
    """An entry's result on one version of its split, and the job that computes it.

    Its own fields are of its phase's `live_part`, so whatever reads them sees no private part.
    """

    task_name = "shroom.score"
    is_taken_in_order = True
    RESULTS = ("metrics", "intervals", "signature", "warnings", "item_count")
    """The fields that scoring a part fills in."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="scores")
    version = models.ForeignKey(SplitVersion, models.PROTECT, related_name="scores")
    metrics = models.JSONField(null=True)
    intervals = models.JSONField(null=True)
    signature = models.TextField(blank=True)
    warnings = models.JSONField(default=list)
    item_count = models.PositiveIntegerField(null=True)
    """How many datapoints it covers. None stands for all of the version's."""
    other_parts = models.JSONField(null=True)
    """The `RESULTS` of the private part and the whole, once a later job has scored them."""

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint("entry", "version", name="one_score_per_version")]

    def message(self) -> dict[str, Any]:
        is_new_upload = self.entry.checked_against_id == self.version_id
        return {"queue": SCORING, "args": [self.pk], "priority": FIRST if is_new_upload else LAST}

    @classmethod
    def priority_filters(cls) -> list[models.Q]:
        """New uploads go ahead of the entries that a new version of their split has queued."""
        of_new_upload = models.Q(version=models.F("entry__checked_against"))
        return [of_new_upload, ~of_new_upload]
