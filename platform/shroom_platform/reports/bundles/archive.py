"""Putting a bundle's files together. It is made afresh for each download, as the data is then."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence

from shroom_platform.access.bundles import views_in_bundle
from shroom_platform.access.gold import SplitView
from shroom_platform.common.compression import File, pieces_of, zipped
from shroom_platform.competitions.models import Bundle, Competition
from shroom_platform.competitions.names import licence_statement
from shroom_platform.datasets.images.store import SplitImages, images_of
from shroom_platform.reports.bundles.contents import FILE_NAME, DataFile, common_columns, shape_of
from shroom_platform.reports.bundles.metadata import croissant, data_card
from shroom_scoring.problems import listing, quote, refusal
from shroom_scoring.tasks import read_task


def bundle_named(competition: Competition, slug: str) -> Bundle:
    """Return the competition's bundle with this slug, or its newest if the slug is empty."""
    bundles = list(competition.bundles.all())
    if not bundles:
        text = "Add one under Organize, Content, or as [[bundles]] in the competition file."
        raise refusal("not-found", f"{competition} has no bundle. {text}")
    for bundle in bundles:
        if slug in ("", bundle.slug):
            return bundle
    known = listing(bundle.slug for bundle in bundles)
    raise refusal("not-found", f"There is no bundle {quote(slug)}. {competition} has {known}.")


def write_bundle(bundle: Bundle) -> Iterator[bytes]:
    """Return the bundle as a zip, in pieces, or refuse if none of its splits is released."""
    views = views_in_bundle(bundle)
    if not views:
        text = f"The bundle {bundle} is empty, as none of {listing(bundle.splits)} is released."
        raise refusal("no-data", text)
    return zipped(_with_checksums(_files(bundle, views)))


def _files(bundle: Bundle, views: Sequence[SplitView]) -> Iterator[File]:
    """Yield the data first, since the card and the metadata describe what it turned out to hold."""
    files = [DataFile(view) for view in views]
    for file in files:
        yield file.path, _lines(file)
    images = _images(views)
    for name, content in images.files():
        yield f"images/{name}", content
    yield from _task_files(bundle.competition).items()
    yield "README.md", data_card(bundle, files, has_images=bool(images.digests)).encode()
    yield "croissant.json", croissant(bundle, files)
    yield "LICENSE", f"{licence_statement(bundle.licence, bundle.licence_text)}\n".encode()
    if bundle.citation:
        extension = "bib" if bundle.citation.startswith("@") else "txt"
        yield f"CITATION.{extension}", f"{bundle.citation}\n".encode()


def _task_files(competition: Competition) -> dict[str, bytes]:
    """Return the task, with a rule by which an import tells each file's split and track."""
    task = competition.task.as_dict()
    file_names = [{"pattern": FILE_NAME}, *task.get("file_names", ())]
    return read_task(task | {"file_names": file_names}).as_files("task.toml")


def _images(views: Sequence[SplitView]) -> SplitImages:
    """Return the stored images that any of the splits names."""
    digests: dict[str, str] = {}
    for view in views:
        if view.split.kind.schema.has_images:
            digests |= images_of(view.split).digests
    return SplitImages(views[0].split, digests, missing=[])


def _lines(file: DataFile) -> Iterator[bytes]:
    """Yield a split as JSON Lines, and note its columns and checksum in `file`."""
    view, digest = file.view, hashlib.sha256()
    for datapoint in view.datapoints(view.split.kind.schema.spellings[0]):
        shapes = {column: shape_of(value) for column, value in datapoint.items()}
        file.columns = common_columns([file.columns, shapes])
        line = f"{json.dumps(datapoint)}\n".encode()
        digest.update(line)
        yield line
    file.sha256 = digest.hexdigest()


def _with_checksums(files: Iterable[File]) -> Iterator[File]:
    """Pass the files through, and add a list of their checksums that `sha256sum -c` reads."""
    lines = []

    def hashed(path: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        lines.append(f"{digest.hexdigest()}  {path}\n")

    for path, content in files:
        yield path, hashed(path, pieces_of(content))
    yield "SHA256SUMS", "".join(lines).encode()
