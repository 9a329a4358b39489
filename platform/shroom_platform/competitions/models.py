from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone

from shroom_scoring.kinds import KINDS
from shroom_scoring.kinds.base import Kind


class Competition(models.Model):
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=120)
    kind_name = models.CharField(max_length=20)
    description = models.TextField(blank=True, help_text="Markdown, shown on the overview page.")
    notice = models.CharField(
        max_length=400, blank=True, help_text="Shown at the top of each of its pages."
    )
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["is_demo", "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]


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


class Phase(models.Model):
    """A time in which uploads are taken for one split, on every track that has that split."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="phases")
    slug = models.SlugField()
    split_slug = models.SlugField()
    opens_at = models.DateTimeField(null=True, blank=True)
    """None while the phase is a draft."""
    closes_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("competition", "slug", name="one_phase_per_slug")]

    def __str__(self) -> str:
        return self.slug

    @property
    def is_draft(self) -> bool:
        return self.opens_at is None

    def has_opened(self, moment: datetime) -> bool:
        return self.opens_at is not None and self.opens_at <= moment

    def accepts(self, moment: datetime) -> bool:
        return self.has_opened(moment) and (self.closes_at is None or moment < self.closes_at)

    @property
    def state(self) -> str:
        now = timezone.now()
        if self.accepts(now):
            return "open"
        if self.has_opened(now):
            return "closed"
        return "draft" if self.is_draft else "upcoming"


class Attachment(models.Model):
    """A file for participants, such as a sample upload."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=200)
    packed = models.BinaryField()

    class Meta:
        ordering = ["name"]
