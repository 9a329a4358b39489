"""Adding images to a competition, and removing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.conf import settings
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.competitions.models import Competition
from shroom_platform.images.archives import FORMATS, Source, pictures_in
from shroom_platform.images.models import Image, NamedImage
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Findings, Problem, refusal

BYTES_PER_TRANSACTION = 8 * MEGABYTE
"""Images are stored a few at a time, so that uploads never wait long for the database."""
_BATCH = 500


@dataclass(frozen=True)
class ImagePlan:
    """The images that an import has checked, and would add."""

    sources: Sequence[Source]
    found: int
    new: dict[str, str]
    """The digest of each image that the competition lacks or has otherwise, by its path."""
    warnings: tuple[Problem, ...]


def plan_images(
    competition: Competition | None, sources: Sequence[Source], *, replace: bool = False
) -> ImagePlan:
    """Check the images in the sources, or raise `Refused` with all their faults.

    Without `replace`, an image may not differ from the one that the competition has at its path.
    """
    names = NamedImage.objects.filter(competition=competition)
    stored = dict(names.values_list("path", "image"))
    sizes = dict(names.values_list("image", "image__size"))
    room = settings.IMAGES_MB * MEGABYTE - sum(sizes.values())
    findings = Findings()
    digests: dict[str, str] = {}
    for source in sources:
        faults = findings.about(source.name).fault
        for picture in pictures_in(source, findings):
            path, digest = picture.path, picture.digest
            if digests.setdefault(path, digest) != digest:
                faults("repeated-name", "Different images with the same name", path)
            elif stored.get(path, digest) != digest and not replace:
                text = "Images that differ from the stored ones of the same name"
                faults("other-image", text, path, options=("replace",))
            if digest not in sizes:
                sizes[digest] = len(picture.content)
                room -= sizes[digest]
            if room < 0:
                text = f"A competition's images may hold {settings.IMAGES_MB:,} MB in all."
                raise refusal("too-large", f"{text} An admin can raise SHROOM_MAX_IMAGES_MB.")
    findings.refuse_if_faulty()
    if not digests:
        text = f"It holds no image. Send a zip or tar archive of {FORMATS} files, or such files."
        raise refusal("no-images", text, file=sources[0].name)
    new = {path: digest for path, digest in digests.items() if stored.get(path) != digest}
    return ImagePlan(sources, len(digests), new, findings.warnings)


def save_images(competition: Competition, plan: ImagePlan, by: User | None) -> None:
    """Store the plan's images. They appear all at once, when the last has been written."""
    if not plan.new:
        return
    _store_contents(plan)
    names = [
        NamedImage(
            competition=competition, path=path, file_name=PurePosixPath(path).name, image_id=digest
        )
        for path, digest in plan.new.items()
    ]
    with transaction.atomic():
        competition.lock()
        before = dict(competition.images.values_list("path", "image"))
        NamedImage.objects.bulk_create(
            names,
            _BATCH,
            update_conflicts=True,
            unique_fields=["competition", "path"],
            update_fields=["image"],
        )
        _delete_unused([before[path] for path in plan.new if path in before])
        record(competition, by, "gold", f"Added or replaced images: {len(names):,}.")


def _store_contents(plan: ImagePlan) -> None:
    """Read the sources again, and write the images that the database doesn't have yet."""
    wanted = set(plan.new.values()) - set(Image.objects.values_list("digest", flat=True))
    batch: list[Image] = []
    for source in plan.sources:
        for picture in pictures_in(source, Findings()):
            if (digest := picture.digest) in wanted:
                wanted.remove(digest)
                batch.append(
                    Image(digest, picture.media_type, len(picture.content), picture.content)
                )
            if sum(image.size for image in batch) >= BYTES_PER_TRANSACTION:
                Image.objects.bulk_create(batch, ignore_conflicts=True)
                batch.clear()
    Image.objects.bulk_create(batch, ignore_conflicts=True)


@transaction.atomic
def remove_images(competition: Competition, by: User) -> None:
    """Remove all of the competition's images. Other competitions keep their own use of them."""
    competition.lock()
    if digests := list(competition.images.values_list("image", flat=True)):
        competition.images.all().delete()
        _delete_unused(digests)
        record(competition, by, "gold", f"Removed all images: {len(digests):,}.")


def _delete_unused(digests: list[str]) -> None:
    """Delete those of the images that no competition has a name for."""
    for start in range(0, len(digests), _BATCH):
        unused = Image.objects.filter(pk__in=digests[start : start + _BATCH], names=None)
        unused.only("pk").delete()
