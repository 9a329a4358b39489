"""The tables of competitions, with their tracks, phases and content."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from types import MappingProxyType

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.common.declarations import setting
from shroom_platform.common.forms import LinesField, LongTextField, MomentField, NamesField
from shroom_platform.common.times import Moment
from shroom_platform.competitions.names import LICENCE_CHOICES, language_name
from shroom_scoring.datasets.splits import ONLY_TRACK
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics import Metric
from shroom_scoring.numbers import MOST_DECIMALS
from shroom_scoring.tasks import Task, builtin_task, stored_task

SLUG_RULE = "up to 50 lower-case letters, digits and -"
SLUG = re.compile(r"\A[a-z0-9][a-z0-9_-]{0,49}\Z")
is_slug = RegexValidator(SLUG.pattern, f"Use {SLUG_RULE}.")
USUAL_STORAGE_MB = 1_000
_EXAMPLE_TASKS = {"binary": "shroom-2024", "words": "frank", "spans": "mu-shroom"}
USUAL_DECIMALS = 4
USUAL_DAILY_QUOTA = 5
USUAL_SHARE = 0.3
POST_EVALUATION = "post-evaluation"
"""The name of the phase that publishing can open."""
LEAST_SHARE = 0.01
_MARKDOWN = "You can use Markdown."


def _slug(*, unique: bool = False) -> "models.CharField[str, str]":
    return models.CharField(max_length=50, unique=unique, validators=[is_slug])


def _limit() -> "models.PositiveIntegerField[int | None, int | None]":
    """Return a column for a number from 1 to a million, or None for no limit."""
    bounds = [MinValueValidator(1), MaxValueValidator(1_000_000)]
    return models.PositiveIntegerField(null=True, blank=True, validators=bounds)


class Registration(models.TextChoices):
    OPEN = "open", "open: anyone may make or join a team"
    APPROVED = "approved", "approved: an organizer admits each person"


class Results(models.TextChoices):
    """Who sees a phase's scores before it is published."""

    PUBLIC = "public", "public: everyone sees the board"
    OWN = "own", "own: a team sees its own scores"
    BLIND = "blind", "blind: no scores until you publish"


class Part(models.TextChoices):
    """Which of a split's datapoints a score covers."""

    PUBLIC = "public", "the public part"
    PRIVATE = "private", "the private part"
    WHOLE = "whole", "the whole split"


class Counts(models.TextChoices):
    """Which of a team's entries counts on a phase's boards."""

    BEST = "best", "best: the team's best entry"
    LAST = "last", "last: the team's last entry"
    CHOSEN = "chosen", "chosen: its choice, or else its last"


class Overall(models.TextChoices):
    """What ranks the teams in a phase's table of all tracks."""

    MEAN_SCORE = "mean-score", "mean-score: the mean of a team's scores"
    MEAN_RANK = "mean-rank", "mean-rank: the mean of a team's ranks"


class Skipped(models.TextChoices):
    """What a track that a team didn't enter counts as, in the table of all tracks."""

    UNRANKED = "unranked", "unranked: the team gets no overall rank"
    ZERO = "zero", "zero: a score of 0"
    LAST = "last", "last: the track's last place"
    IGNORED = "ignored", "ignored: it is left out of the mean"


class QuestionType(models.TextChoices):
    TEXT = "text", "text: any answer"
    YES_NO = "yes-no", "yes-no: yes or no"
    SINGLE = "single-choice", "single-choice: one of the choices"
    MULTIPLE = "multiple-choice", "multiple-choice: any of the choices"


REMOVED = "~"
"""Starts the slug of a removed competition, whose row stays only for its audit log's sake."""


class CompetitionManager(models.Manager["Competition"]):
    def get_queryset(self) -> "models.QuerySet[Competition]":
        return super().get_queryset().exclude(slug__startswith=REMOVED)


class Competition(models.Model):
    slug = setting(
        _slug(unique=True),
        label="Short name",
        hint=f"It appears in addresses and commands. Use {SLUG_RULE}.",
    )
    title = setting(models.CharField(max_length=120))
    task_toml = setting(
        models.TextField(default='kind = "binary"\n'),
        name="kind",
        getter=lambda competition: competition.task.kind_name,
        field=forms.ChoiceField,
        hint="The kind says what systems judge. The first split that you import settles it.",
    )
    """Its task file. That names only a kind until an organizer or an import settles the task."""
    is_launched = setting(
        models.BooleanField(default=True),
        name="launched",
        suggested=False,
        hint="Until it is launched, only its organizers can see it.",
    )
    registration = setting(
        models.CharField(max_length=10, choices=Registration, default=Registration.OPEN)
    )
    team_size = setting(
        _limit(),
        label="Largest team",
        hint="Without a number, teams can have any size.",
        unset_if_absent=True,
    )
    team_storage_mb = setting(
        _limit(),
        label="Storage for a team, in MB",
        hint=f"This covers all of its uploads. Without a number, it is {USUAL_STORAGE_MB:,}.",
    )
    ranked_by = setting(models.JSONField(default=list, blank=True), field=NamesField)
    """The names of the metrics that rank its boards, or an empty list for the kind's usual ones."""
    notice = setting(
        models.CharField(max_length=400, blank=True), hint="It is shown above each page."
    )
    contact = setting(
        models.CharField(max_length=300, blank=True),
        hint="Give an email address or a link by which anyone can reach you. It is public.",
    )
    description = setting(models.TextField(blank=True), hint=f"The overview shows it. {_MARKDOWN}")
    terms = setting(
        models.TextField(blank=True),
        hint=f"Each person accepts them before getting data. {_MARKDOWN}",
    )
    organizers = models.ManyToManyField(User, related_name="organized", blank=True)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = CompetitionManager()

    class Meta:
        ordering = ["is_demo", "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

    @property
    def is_task_settled(self) -> bool:
        return bool(stored_task(self.task_toml).fields)

    @property
    def task(self) -> Task:
        """Its task. Until that is settled, its pages show a built-in one of the same kind."""
        task = stored_task(self.task_toml)
        if self.is_task_settled or task.kind_name not in _EXAMPLE_TASKS:
            return task
        return builtin_task(_EXAMPLE_TASKS[task.kind_name])

    @task.setter
    def task(self, task: Task) -> None:
        self.task_toml = task.as_toml()

    def choose_kind(self, name: str) -> None:
        """Drop its task if that is of another kind, so that the next import settles it."""
        if name != self.task.kind_name:
            self.task = Task(kind_name=name)

    @property
    def kind(self) -> Kind:
        return kind_of(self.task)

    @property
    def ranking(self) -> tuple[Metric, ...]:
        """The metrics that rank its boards. Each one breaks the ties of those before it."""
        known = {metric.name: metric for metric in self.kind.metrics}
        chosen = tuple(known[name] for name in self.ranked_by if name in known)
        return chosen or self.kind.metrics.ranking

    @property
    def has_named_tracks(self) -> bool:
        """Whether it has tracks to speak of, and not just the one that every task needs."""
        return any(track.slug != ONLY_TRACK for track in self.tracks.all())

    @property
    def track_titles(self) -> list[str]:
        return [track.title for track in self.tracks.all()]

    @property
    def needs_registration(self) -> bool:
        """Whether its data and files are for registered participants only."""
        return bool(self.terms) or self.registration == Registration.APPROVED

    def lock(self) -> None:
        """Lock the competition's rules, data, teams and standings until the transaction ends."""
        Competition.objects.select_for_update(no_key=True).values("pk").get(pk=self.pk)

    def lock_and_reload(self) -> "Competition":
        """Take the `lock`, and return the competition as it is from then on."""
        return Competition.objects.select_for_update(no_key=True).get(pk=self.pk)


class Annotator(models.Model):
    """Someone who judges a competition's outputs, and so can't compete in it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="annotators")
    user = models.ForeignKey(User, models.CASCADE, related_name="annotating")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "user", name="annotator_once")]


class Track(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="tracks")
    slug = models.SlugField()
    is_model_aware = models.BooleanField()
    """Whether participants are told which checkpoint made each output."""

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_track_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def title(self) -> str:
        """Its name for readers: the language's, if its slug is a language's code."""
        return language_name(self.slug) or self.slug


class Phase(models.Model):
    """A period in which teams upload for one split, on every track that has that split."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="phases")
    slug = setting(_slug(), label="Name", hint="Common names are practice and evaluation.")
    split_slug = setting(
        _slug(),
        name="split",
        hint="Uploads are for this split, such as val or test. You can import it later.",
    )
    opens_at = setting(
        models.DateTimeField(null=True, blank=True),
        name="opens",
        hint="The split's inputs are released then. Without a time, the phase is a draft.",
        removable=True,
    )
    opens_zone = models.CharField(max_length=60, default="UTC")
    closes_at = setting(
        models.DateTimeField(null=True, blank=True),
        name="closes",
        field=partial(MomentField, is_deadline=True),
        hint="The deadline includes that whole minute. Without one, the phase stays open.",
        removable=True,
    )
    """The first instant at which an upload is too late, or None if there is no deadline."""
    closes_zone = models.CharField(max_length=60, default="UTC")
    results = setting(models.CharField(max_length=10, choices=Results, default=Results.PUBLIC))
    public_share = setting(
        models.FloatField(
            default=1.0,
            blank=True,
            validators=[MinValueValidator(LEAST_SHARE), MaxValueValidator(1)],
        ),
        hint="Live scores cover this share of the split, and the rest decides. 1 uses all of it.",
    )
    effective_share = models.FloatField(default=0.0)
    """The share of the split that is public for it, which other phases may raise above its own.

    It is fixed once the phase is published. `organizing/portions.py` keeps it and `shown_share`.
    """
    shown_share = models.FloatField(default=0.0)
    """The greatest share on which its teams had seen scores when a phase was last changed."""
    counts = setting(
        models.CharField(max_length=10, choices=Counts, default=Counts.BEST),
        label="Which entry counts",
    )
    daily_quota = setting(
        _limit(),
        hint="A team may upload this often to each track in a day, by the deadline's time zone.",
        removable=True,
    )
    total_quota = setting(
        _limit(),
        hint="A team may upload this often to each track. Without a number, there is no limit.",
        removable=True,
    )
    decimals = setting(
        models.PositiveSmallIntegerField(
            null=True,
            blank=True,
            validators=[MinValueValidator(1), MaxValueValidator(MOST_DECIMALS)],
        ),
        hint="Participants' scores are rounded to this while the gold is hidden, if it is set.",
        removable=True,
        inherited=True,
    )
    overall = setting(
        models.CharField(max_length=10, choices=Overall, default=Overall.MEAN_SCORE),
        label="Overall rank",
        hint="This ranks the teams in the table of all tracks.",
        inherited=True,
    )
    skipped = setting(
        models.CharField(max_length=10, choices=Skipped, default=Skipped.UNRANKED),
        label="A skipped track",
        hint="This applies in the table of all tracks. With mean ranks, zero acts like last.",
        inherited=True,
    )
    published_at = models.DateTimeField(null=True, blank=True)
    is_default = models.BooleanField(default=False)
    """Whether an import made it, and no organizer has given it rules or a deadline since."""

    filled_defaults: Mapping[str, object] = MappingProxyType({})
    """The settings that were just given their defaults, for a plan to name. Not stored."""

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_phase_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def opens(self) -> Moment | None:
        return Moment(self.opens_at, self.opens_zone) if self.opens_at else None

    @property
    def closes(self) -> Moment | None:
        if self.closes_at is None:
            return None
        return Moment(self.closes_at, self.closes_zone, is_deadline=True)

    @property
    def zone(self) -> str:
        """The time zone in which the days of the daily quota begin."""
        return self.closes_zone if self.closes_at else self.opens_zone

    @property
    def is_draft(self) -> bool:
        return self.opens_at is None

    @property
    def is_published(self) -> bool:
        return self.published_at is not None

    @property
    def visibility(self) -> str:
        """Who sees its scores now: its `results` setting, or public once it is published."""
        return Results.PUBLIC if self.is_published else self.results

    @property
    def shows_scores(self) -> bool:
        """Whether teams see their scores before it is published."""
        return self.results != Results.BLIND

    @property
    def is_divided(self) -> bool:
        """Whether its split has a public part for live scores, and a private one for results."""
        return 0 < self.effective_share < 1

    @property
    def keeps_gold_back(self) -> bool:
        """Whether its results are still to come, and rest on gold that it shows no scores on."""
        is_pending = not self.is_published and not self.is_draft
        return is_pending and (self.is_divided or not self.shows_scores)

    @property
    def live_part(self) -> Part:
        """The part that scoring jobs score first, and that picks a team's best entry."""
        return Part.PUBLIC if self.is_divided else Part.WHOLE

    @property
    def official_part(self) -> Part:
        return Part.PRIVATE if self.is_divided else Part.WHOLE

    def other_part(self, part: Part) -> Part | None:
        """Return the part as a key of `Score.other_parts`, or None for a score's own part."""
        return None if part == self.live_part else part

    def has_opened(self, moment: datetime) -> bool:
        return self.opens_at is not None and self.opens_at <= moment

    def accepts(self, moment: datetime, extended_to: datetime | None = None) -> bool:
        """Whether an upload at this moment is in time. `extended_to` is the team's own deadline."""
        if self.is_published or not self.has_opened(moment):
            return False
        if self.closes_at is None or moment < self.closes_at:
            return True
        return extended_to is not None and moment < extended_to

    def is_over(self) -> bool:
        """Whether the phase has ended for every team, including those with an extension."""
        now = timezone.now()
        if self.is_published:
            return True
        if self.closes_at is None or self.closes_at > now:
            return False
        return self.pk is None or not self.extensions.filter(closes_at__gt=now).exists()

    @property
    def state(self) -> str:
        """One of draft, upcoming, open, closed and published."""
        now = timezone.now()
        if self.is_published:
            return "published"
        if self.accepts(now):
            return "open"
        if self.has_opened(now):
            return "closed"
        return "draft" if self.is_draft else "upcoming"


class Page(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="pages")
    slug = setting(_slug(), label="Short name", hint="The page's address ends in it, as in faq.")
    title = setting(models.CharField(max_length=120))
    text = setting(models.TextField(), hint=_MARKDOWN)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_page_per_slug")]

    def __str__(self) -> str:
        return self.slug


class Question(models.Model):
    """A question asked with each upload. A submission stores its answer under the slug."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="questions")
    slug = setting(
        _slug(),
        label="Short name",
        hint="Exports and the API give its answers under this name, such as external-data.",
    )
    text = setting(models.CharField(max_length=300), label="Question")
    type = setting(
        models.CharField(max_length=20, choices=QuestionType, default=QuestionType.TEXT),
        hint="The report counts the teams that gave each answer, unless the type is text.",
    )
    choices = setting(
        models.JSONField(default=list, blank=True),
        field=partial(LinesField, rows=4, max_length=1_500),
        hint="Only a single or multiple choice has these. On a page, put one on each line.",
        unset_if_absent=True,
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_question_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def options(self) -> list[str]:
        """The answers to pick from. A question that takes any text has none."""
        return ["yes", "no"] if self.type == QuestionType.YES_NO else list(self.choices)


class Announcement(models.Model):
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="announcements")
    title = setting(models.CharField(max_length=120))
    text = setting(
        models.TextField(), hint=f"{_MARKDOWN} A new one is emailed too, if the site has email."
    )
    posted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint("competition", "title", name="one_news_per_title")]

    def __str__(self) -> str:
        return self.title


class Attachment(models.Model):
    """A file for participants, such as a kit or a sample upload."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="attachments")
    name = setting(models.CharField(max_length=200), hint="Without a name, the file keeps its own.")
    packed = models.BinaryField()
    released_at = setting(
        models.DateTimeField(null=True, blank=True),
        name="released",
        hint="Without a time, the file is released at once.",
        unset_if_absent=True,
    )
    released_zone = models.CharField(max_length=60, default="UTC")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("competition", "name", name="one_file_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def released(self) -> Moment | None:
        return Moment(self.released_at, self.released_zone) if self.released_at else None

    @property
    def is_released(self) -> bool:
        return self.released_at is None or self.released_at <= timezone.now()


class Bundle(models.Model):
    """A data release: which splits go into one zip, and what goes out with them."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="bundles")
    slug = setting(_slug(), label="Short name", hint="The zip's name ends in it, as in v1.")
    splits = setting(
        models.JSONField(default=list),
        field=NamesField,
        hint="Separate them with commas. The zip has only the splits and labels that are released.",
    )
    """The slugs of its splits, each of which it has for every track."""
    is_public = setting(
        models.BooleanField(default=False),
        name="public",
        label="Offer it without an account",
        hint="Anyone can then get it without accepting the terms, from the archive too.",
    )
    licence = setting(models.CharField(max_length=30, choices=LICENCE_CHOICES))
    licence_text = setting(
        models.TextField(blank=True),
        field=partial(LongTextField, rows=2),
        hint="Write out another licence here, or add a remark.",
    )
    credit = setting(models.CharField(max_length=500, blank=True), hint="Say who made the data.")
    citation = setting(
        models.TextField(blank=True),
        field=partial(LongTextField, rows=4),
        hint="Give it as BibTeX or as plain text.",
    )
    description = setting(
        models.TextField(blank=True),
        field=partial(LongTextField, rows=4),
        hint=f"The data card shows it. {_MARKDOWN}",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_bundle_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def name(self) -> str:
        """The name that its file and its metadata go by."""
        return f"{self.competition.slug}-{self.slug}"
