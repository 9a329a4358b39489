"""Making a bundle, and opening it with the libraries that its users have."""

import io
import json
import warnings
import zipfile

from shroom_platform.reports.bundles.archive import write_bundle
from shroom_scoring.tasks import read_task
from tests.platform.helpers import configure, load

CITATION = "@misc{task,\n  title = {The task}\n}"


def offer(competition, splits=("val", "test"), **settings):
    """Add the bundle `v1` to a competition."""
    bundle = {"slug": "v1", "splits": list(splits), "licence": "cc-by-4.0", "citation": CITATION}
    configure(competition.slug, bundles=[bundle | settings])


def unpacked(competition, folder):
    """Write the competition's bundle into a folder, and return the zip's content."""
    content = b"".join(write_bundle(competition.bundles.get()))
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder)
    return content


def rows_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def imported(content, folder):
    """Import a bundle as the competition `again`, with the task file that it holds."""
    return load({"bundle.zip": content}, "again", task=read_task(folder / "task.toml"), open=True)


def as_dataset(folder, *name):
    import datasets

    datasets.config.HF_HUB_OFFLINE, datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = True, False
    return datasets.load_dataset(str(folder), *name, cache_dir=str(folder.parent / "cache"))


def as_croissant(folder):
    """Return the bundle as `mlcroissant` reads it, which raises an error unless it is valid."""
    import mlcroissant

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # rdflib's own
        return mlcroissant.Dataset(folder / "croissant.json")
