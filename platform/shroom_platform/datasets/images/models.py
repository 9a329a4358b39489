"""The tables of images, and of the names that competitions know them by."""

from django.db import models

from shroom_platform.competitions.models import Competition

LONGEST_PATH = 500


class Image(models.Model):
    """An image's bytes. They are stored once, however many names and competitions use them."""

    digest = models.CharField(max_length=64, primary_key=True)
    """The SHA-256 of the content."""
    media_type = models.CharField(max_length=20)
    size = models.PositiveIntegerField()
    content = models.BinaryField()
    """It comes last, so that SQLite can read the other columns without passing over it."""


class NamedImage(models.Model):
    """An image under the path that it had in a competition's archive."""

    competition = models.ForeignKey(
        Competition, models.CASCADE, related_name="images", db_index=False
    )
    path = models.CharField(max_length=LONGEST_PATH)
    file_name = models.CharField(max_length=LONGEST_PATH)
    """The last part of the path."""
    image = models.ForeignKey(Image, models.PROTECT, related_name="names")

    class Meta:
        constraints = [models.UniqueConstraint("competition", "path", name="one_image_per_path")]
        indexes = [models.Index(fields=["competition", "file_name"], name="image_by_file_name")]
