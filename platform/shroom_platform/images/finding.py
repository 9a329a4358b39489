"""Finding the stored images that datapoints name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from shroom_platform.common.zipping import zipped
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.images.archives import plain_path
from shroom_platform.images.models import Image
from shroom_scoring.kinds.datapoints import Fields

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


def _match(name: str, stored: Sequence[_Stored]) -> str | None:
    """Return the digest of the image that a datapoint's name means, or None if none or several do.

    Archives often have a folder that the datapoints leave out, or the other way round. So if no
    path equals the name, it is enough that one of the two ends with the other.
    """
    fitting = {digest for path, digest in stored if path == name} or {
        digest for path, digest in stored if path.endswith(f"/{name}") or name.endswith(f"/{path}")
    }
    return fitting.pop() if len(fitting) == 1 else None


def image_of(competition: Competition, inputs: Fields) -> Image | None:
    """Return the image that a datapoint names, if it is stored. Its content loads on use."""
    name = _name_in(inputs)
    alike = competition.images.filter(file_name=PurePosixPath(name).name)
    digest = _match(name, list(alike.values_list("path", "image")))
    return Image.objects.defer("content").filter(pk=digest).first()


def images_of(split: Split) -> SplitImages:
    """Return the images that the split's current version names, and no others."""
    by_file_name: dict[str, list[_Stored]] = defaultdict(list)
    stored = split.track.competition.images.values_list("file_name", "path", "image")
    for file_name, path, digest in stored:
        by_file_name[file_name].append((path, digest))
    digests, missing = {}, []
    for name in sorted({_name_in(item.inputs) for item in inputs_of(split).items} - {""}):
        if found := _match(name, by_file_name[PurePosixPath(name).name]):
            digests[name] = found
        else:
            missing.append(name)
    return SplitImages(split, digests, missing)
