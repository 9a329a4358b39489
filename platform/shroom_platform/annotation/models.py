"""An annotation project with its selections, items, voters, votes and releases."""

from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.baselines.models import Run
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs.models import Job
from shroom_platform.teams.models import new_invitation
from shroom_scoring.annotation.releases import scheme_of
from shroom_scoring.annotation.votes import LONGEST_NAME
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.schemes import Scheme
from shroom_worker.transport.app import CPU


class Project(models.Model):
    """A competition's annotation: its rules, and the totals that `settling` keeps."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="annotation")
    guidelines = models.TextField(blank=True)
    """The organizers' guidelines, or empty for the kind's own."""
    votes_wanted = models.PositiveIntegerField(default=5)
    hold_minutes = models.PositiveIntegerField(default=30)
    """The minutes without an answer after which an item counts as abandoned."""
    asks_sides = models.BooleanField(default=False)
    is_open = models.BooleanField(default=True)
    invitation = models.CharField(max_length=32, default=new_invitation)

    votes_counted = models.PositiveIntegerField(default=0)
    votes_missing = models.PositiveIntegerField(default=0)
    last_turn = models.PositiveBigIntegerField(default=0)
    """The place in the queues that was last given to an opening."""

    @property
    def kind(self) -> Kind:
        return self.competition.kind

    @cached_property
    def scheme(self) -> Scheme:
        return scheme_of(self.kind)

    @property
    def guidelines_text(self) -> str:
        return self.guidelines or self.scheme.guidelines

    @property
    def votes_needed(self) -> int:
        return self.votes_counted + self.votes_missing

    @property
    def hold(self) -> timedelta:
        return timedelta(minutes=self.hold_minutes)

    @property
    def last_release(self) -> "Release | None":
        return self.releases.order_by("pk").defer("origins", "packed_files").last()

    def lock(self) -> None:
        """Reload the project, and keep others from changing it until the transaction ends.

        The lock covers its items and votes too.
        """
        competition = self.competition
        self.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
        self.competition = competition


class Selection(Job):
    """A draw from a pool. It is held until the runs that score the pool are done."""

    task_name = "shroom.select_items"
    time_scale = 10

    project = models.ForeignKey(Project, models.CASCADE, related_name="selections")
    pools = models.ManyToManyField(SplitVersion, related_name="+")
    runs = models.ManyToManyField(Run, related_name="+")
    choices = models.JSONField()
    summary = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def message(self) -> dict[str, Any]:
        return {"queue": CPU, "args": [self.pk]}


class Item(models.Model):
    """An output to be judged."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="items")
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="items")
    pool = models.ForeignKey(SplitVersion, models.RESTRICT, related_name="+")
    pool_key = models.TextField()
    key = models.TextField()
    """Its key in the pool, followed by a number if it is one of that datapoint's sentences."""
    inputs = models.JSONField()
    size = models.PositiveIntegerField()
    language = models.TextField(blank=True)
    votes_counted = models.PositiveIntegerField(default=0)
    votes_missing = models.PositiveIntegerField(default=0)
    is_dropped = models.BooleanField(default=False)
    """Whether an organizer gave up on it. Then it needs no votes, and is in no release."""


class Opening(models.Model):
    """An item that has room for another annotator, and its place in the queue."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="opening")
    project = models.ForeignKey(Project, models.CASCADE, related_name="openings", db_index=False)
    is_returned = models.BooleanField()
    """Whether the item came back, as after a tie. Such items form a queue that is served first."""
    turn = models.PositiveBigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["project", "is_returned", "turn"], name="opening_queue")]


class Voter(models.Model):
    """Someone whose votes are stored. One whose votes were imported needs no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="voters")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)
    name_key = models.TextField()
    """The name in the form by which names are compared, which ignores case."""
    is_excluded = models.BooleanField(default=False)
    answers = models.PositiveIntegerField(default=0)
    """How many items they have voted on or skipped on this site."""
    unread_languages = models.JSONField(default=list)
    """The languages that they said they can't read. They get no more items in those."""
    fresh_turn = models.PositiveBigIntegerField(default=0)
    returned_turn = models.PositiveBigIntegerField(default=0)
    """How far they have come in each queue. No opening up to there is for them."""

    class Meta:
        ordering = ["name_key"]
        constraints = [
            models.UniqueConstraint("project", "name_key", name="one_voter_per_name"),
            models.UniqueConstraint("project", "user", name="one_voter_per_person"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def name_in_log(self) -> str:
        """The voter's name in the audit log, or a placeholder if they have an account."""
        return ACCOUNT if self.user_id else self.name


class Stage(models.TextChoices):
    HELD = "held"
    LAPSED = "lapsed"
    """The annotator abandoned it, so another can get the item. A late answer is still taken."""
    COUNTED = "counted"
    SPARE = "spare"
    """A vote that came when its item had enough. It counts as soon as one is missing."""
    SKIPPED = "skipped"


VOTED = (Stage.COUNTED, Stage.SPARE)


class Reason(models.TextChoices):
    LANGUAGE = "language", "I can't read the language"
    BROKEN = "broken", "A text is missing or garbled"
    UNSURE = "unsure", "I can't decide"
    OTHER = "other", "Another reason"


class Assignment(models.Model):
    """An item given to an annotator. Each pair has at most one, so nobody votes twice."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    voter = models.ForeignKey(Voter, models.CASCADE, related_name="assignments", db_index=False)
    stage = models.CharField(max_length=10, choices=Stage)
    revision = models.PositiveIntegerField(default=0)
    """The number of undos. A request that names an earlier revision changes nothing."""
    vote = models.JSONField(default=dict)
    """The annotator's vote. It stays after an undo, for them to start from."""
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    note = models.CharField(max_length=500, blank=True)
    shown_at = models.DateTimeField(null=True)
    """When the annotator was shown the item. After a reassignment it is None until they open it."""
    held_until = models.DateTimeField(null=True)
    """When the hold lapses, or None if the item isn't held."""
    answered_at = models.DateTimeField(null=True)
    """When it was answered on this site. An imported vote has None."""

    class Meta:
        constraints = [models.UniqueConstraint("item", "voter", name="one_vote_per_annotator")]
        indexes = [
            models.Index(fields=["project", "held_until"], name="assignment_holds"),
            models.Index(fields=["voter", "answered_at"], name="assignment_answers"),
        ]


class Release(models.Model):
    """One release of the annotated items as the competition's splits."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    choices = models.JSONField()
    places = models.JSONField()
    """The split and track of each split that it made."""
    origins = models.JSONField()
    """For each id in dev and test, its item's pool and key. For organizers only."""
    corrected = models.JSONField(default=list)
    """The items whose gold it took from an imported correction, and not from the votes."""
    packed_files = models.BinaryField()
    """The card, the licence and the targets, by name."""
    created_at = models.DateTimeField(default=timezone.now)

    def splits(self) -> list[Split]:
        """Return the splits that it made and no later release remade, with any correction since."""
        later = self.project.releases.filter(pk__gt=self.pk).values_list("places", flat=True)
        own = [place for place in self.places if not any(place in places for places in later)]
        splits = Split.objects.of(self.project.competition) if own else []
        return [split for split in splits if [split.slug, split.track.slug] in own]
