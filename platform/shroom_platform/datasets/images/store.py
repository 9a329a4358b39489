"""Adding and removing a competition's images, and finding those that datapoints name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.conf import settings
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.compression import zipped
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.images.archives import FORMATS, Source, pictures_in, plain_path
from shroom_platform.datasets.images.models import Image, NamedImage
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import inputs_of
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.limits import MEGABYTE
from shroom_scoring.problems import Findings, Problem, listing, quote, refusal

_Stored = tuple[str, str]
"""The path and the digest of a stored image."""


@dataclass(frozen=True)
class SplitImages:
    """The images that a split's datapoints name."""

    split: Split
    digests: dict[str, str]
    """The digest of each image that is stored, by the name that the datapoints give it."""
    missing: list[str]

    @property
    def total(self) -> int:
        return len(self.digests) + len(self.missing)

    def as_zip(self) -> Iterator[bytes]:
        """Yield a zip of the stored images in pieces, with one image in memory at a time."""
        return zipped(self.files(), compress=False)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each stored image."""
        for name, digest in self.digests.items():
            yield name, bytes(Image.objects.values_list("content", flat=True).get(pk=digest))


def _name_in(inputs: Fields) -> str:
    return plain_path(inputs.get("image") or "")


def _composed(name: str) -> str:
    """Return a name with its accents joined to their letters. macOS keeps them apart."""
    return unicodedata.normalize("NFC", name)


def _fitting(name: str, stored: Sequence[_Stored]) -> list[_Stored]:
    """Return the images that a datapoint's name may mean.

    Archives often have a folder that the datapoints leave out, or the other way round. So if no
    path equals the name, it is enough that one of the two ends with the other.
    """
    wanted, paths = _composed(name), {each: _composed(each[0]) for each in stored}
    return (
        [each for each in stored if each[0] == name]
        or [each for each, path in paths.items() if path == wanted]
        or [
            each
            for each, path in paths.items()
            if path.endswith(f"/{wanted}") or wanted.endswith(f"/{path}")
        ]
    )


def _match(name: str, stored: Sequence[_Stored]) -> str | None:
    """Return the digest of the image that a name means, or None if none or several fit it."""
    fitting = {digest for _, digest in _fitting(name, stored)}
    return fitting.pop() if len(fitting) == 1 else None


def _file_name(path: str) -> str:
    return _composed(PurePosixPath(path).name)


def _by_file_name(images: Iterable[_Stored]) -> dict[str, list[_Stored]]:
    grouped: dict[str, list[_Stored]] = defaultdict(list)
    for path, digest in images:
        grouped[_file_name(path)].append((path, digest))
    return grouped


def _names_in(split: Split) -> set[str]:
    return {_name_in(item.inputs) for item in inputs_of(split).items} - {""}


def image_of(competition: Competition, inputs: Fields) -> Image | None:
    """Return the image that a datapoint names, if it is stored. Its content loads on use."""
    name = _name_in(inputs)
    own = PurePosixPath(name).name
    forms = {own, _composed(own), unicodedata.normalize("NFD", own)}
    alike = competition.images.filter(file_name__in=forms)
    digest = _match(name, list(alike.values_list("path", "image")))
    return Image.objects.defer("content").filter(pk=digest).first()


def images_of(split: Split) -> SplitImages:
    """Return the images that the split's current version names, and no others."""
    by_file_name = _by_file_name(split.track.competition.images.values_list("path", "image"))
    digests, missing = {}, []
    for name in sorted(_names_in(split)):
        if found := _match(name, by_file_name[_file_name(name)]):
            digests[name] = found
        else:
            missing.append(name)
    return SplitImages(split, digests, missing)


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

    Without `replace`, an image may not differ from a stored one that has its path, or that
    datapoints show under a name that fits both.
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
    new = {path: digest for path, digest in digests.items() if stored.get(path) != digest}
    displaced = _displaced(competition, new, stored, findings) if competition else {}
    for path in displaced if not replace else ():
        text = "Stored images that datapoints would no longer show"
        findings.fault("other-image", text, path, options=("replace",))
    findings.refuse_if_faulty()
    if not digests:
        text = f"It holds no image. Send a zip or tar archive of {FORMATS} files, or such files."
        raise refusal("no-images", text, file=sources[0].name)
    return ImagePlan(sources, len(digests), new | displaced, findings.warnings)


def _displaced(
    competition: Competition, sent: dict[str, str], stored: dict[str, str], findings: Findings
) -> dict[str, str]:
    """Return the new digest of each stored path that a sent image replaces from another folder."""
    old, new = _by_file_name(stored.items()), _by_file_name(sent.items())
    shown: dict[_Stored, dict[str, list[_Stored]]] = defaultdict(dict)
    for name in {name for split in Split.objects.of(competition) for name in _names_in(split)}:
        file_name = _file_name(name)
        if len(fitting := _fitting(name, new[file_name])) == 1:
            shown[fitting[0]][name] = _fitting(name, old[file_name])
    displaced = {}
    for (path, digest), by_name in sorted(shown.items()):
        # If this path is stored already, or gives some datapoint its missing image, it takes
        # nothing from the datapoints that name a stored path exactly.
        if path in stored or not all(by_name.values()):
            by_name = {name: each for name, each in by_name.items() if name not in stored}
        if len({_match(name, each) for name, each in by_name.items() if each}) > 1:
            text = "Images that fit several stored ones, and so need their folder's name"
            findings.fault("ambiguous-name", text, path)
        for other, before in (each for rivals in by_name.values() for each in rivals):
            if other not in sent and before != digest:
                displaced[other] = digest
    return displaced


def save_images(competition: Competition, plan: ImagePlan, by: User | None) -> None:
    """Store the plan's images. They appear all at once, when the last has been written."""
    if not plan.new:
        return
    store_contents(plan)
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


def store_contents(plan: ImagePlan) -> None:
    """Read the sources again, and write the images that the database doesn't have yet."""
    wanted = set(plan.new.values()) - set(Image.objects.values_list("digest", flat=True))
    if not wanted:
        return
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


def plan_removing_images(competition: Competition, name: str, by: User | None) -> Plan[int]:
    """Plan to remove the images that a name fits, or all if it is empty. The result counts them."""

    def named() -> list[_Stored]:
        stored = list(competition.images.order_by("path").values_list("path", "image"))
        return _fitting(plain_path(name), stored) if name else stored

    def read() -> Effects:
        if not (doomed := named()):
            raise refusal("no-images", f"No stored image is named {quote(name)}.")
        text = f"Deleted for good ({len(doomed):,}): {listing(path for path, _ in doomed)}."
        return Effects(consequences=[consequence("deletes", text)], facts={"images": doomed})

    def act() -> int:
        paths = [path for path, _ in named()]
        remove_images(competition, paths if name else None)
        record(competition, by, "gold", f"Removed images ({len(paths):,}): {listing(paths)}.")
        return len(paths)

    return Plan(title="Remove the images", read=read, act=act, lock=competition.lock)


def remove_images(competition: Competition, paths: Sequence[str] | None = None) -> None:
    """Remove some or all of a competition's images. A file that another one uses stays stored."""
    names = competition.images.all() if paths is None else competition.images.filter(path__in=paths)
    digests = list(names.values_list("image", flat=True))
    names.delete()
    _delete_unused(digests)


def _delete_unused(digests: list[str]) -> None:
    """Delete those of the images that no competition has a name for."""
    for start in range(0, len(digests), _BATCH):
        unused = Image.objects.filter(pk__in=digests[start : start + _BATCH], names=None)
        unused.only("pk").delete()
