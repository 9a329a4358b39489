"""The tables of splits, their versions and their datapoints."""

from django.db import models
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition, Track
from shroom_scoring.kinds.base import Kind

USUAL_ORDER = ("trial", "train", "val", "test")
PUBLIC_GOLD = ("trial", "val")
"""The splits whose gold is public from the start."""


def usual_place(slug: str) -> int:
    """Return where a split stands in the usual order. Those with other names come last."""
    return USUAL_ORDER.index(slug) if slug in USUAL_ORDER else len(USUAL_ORDER)


class SplitQuerySet(models.QuerySet["Split"]):
    def of(self, competition: Competition) -> "SplitQuerySet":
        """Return the competition's splits in the usual order, with their versions and phases."""
        usual = [models.When(slug=slug, then=place) for place, slug in enumerate(USUAL_ORDER)]
        return (
            self.filter(track__competition=competition)
            .select_related("current", "track__competition")
            .prefetch_related("track__competition__phases")
            .order_by(models.Case(*usual, default=len(usual)), "slug", "track__slug")
        )


class Split(models.Model):
    track = models.ForeignKey(Track, models.CASCADE, related_name="splits")
    slug = models.SlugField()
    gold_is_public = models.BooleanField()
    is_released_early = models.BooleanField(default=False)
    """Whether participants can download its inputs before any of its phases opens."""
    current = models.OneToOneField("SplitVersion", models.SET_NULL, null=True, related_name="+")
    """The version in use. It is None only inside the transaction that creates the split."""

    objects = SplitQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("track", "slug", name="one_split_per_slug")]

    def __str__(self) -> str:
        return f"{self.slug}.{self.track.slug}"

    @property
    def version(self) -> "SplitVersion":
        assert self.current is not None
        return self.current

    @property
    def kind(self) -> Kind:
        return self.track.competition.kind

    def is_released(self) -> bool:
        """Whether its inputs are released, either early or because one of its phases has opened."""
        now = timezone.now()
        phases = self.track.competition.phases.all()
        return self.is_released_early or any(
            phase.split_slug == self.slug and phase.has_opened(now) for phase in phases
        )


class SplitVersion(models.Model):
    """A split's content as one import left it. Nothing that is scored ever changes in it."""

    split: "models.ForeignKey[Split, Split]" = models.ForeignKey(  # type: ignore[assignment]
        Split, models.CASCADE, null=True, related_name="versions"
    )
    """It is None only in a draft, which nothing but its import sees."""
    number = models.PositiveIntegerField()
    content_hash = models.CharField(max_length=64)
    item_count = models.PositiveIntegerField()
    has_gold = models.BooleanField()
    facet_counts = models.JSONField()
    """The count of each value of each facet.

    It includes gold labels and checkpoints, so show it only through `access.gold.SplitView`.
    """
    skipped = models.JSONField(default=list)
    """The rows of its files that the task skips, as in `Dataset.skipped`."""
    source = models.TextField()
    """The names of the files that made it."""
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint("split", "number", name="one_version_per_number")]


class Item(models.Model):
    """One datapoint of a version, without its gold."""

    version = models.ForeignKey(SplitVersion, models.CASCADE, related_name="items", db_index=False)
    position = models.PositiveIntegerField()
    key = models.TextField()
    inputs = models.JSONField()
    extra = models.JSONField(null=True)
    search_text = models.TextField()
    """Its texts in case-folded form, which is stored because SQLite can fold only ASCII."""

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint("version", "position", name="one_item_per_position")]


class Gold(models.Model):
    """A datapoint's gold. It has its own table, so that a query gets gold only by asking for it."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="gold")
    data = models.JSONField()


class Draw(models.Model):
    """The secret places that divide a version into parts. Only `portions.py` reads them."""

    version = models.ForeignKey(SplitVersion, models.CASCADE, related_name="draws", db_index=False)
    roles = models.CharField(max_length=16)
    """A digest of the columns that had the roles `group` and `portion`."""
    places = models.BinaryField()
    """A number from 0 to 1 for each datapoint, in their order."""

    class Meta:
        constraints = [models.UniqueConstraint("version", "roles", name="one_draw_per_roles")]


class StagedImport(models.Model):
    """An uploaded dataset file, kept between its preview and the decision to save it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="staged_imports")
    name = models.CharField(max_length=200)
    packed = models.BinaryField()
    choices = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
