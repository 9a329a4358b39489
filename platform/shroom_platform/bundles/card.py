"""A bundle's data card. Its front matter tells `datasets.load_dataset` how to read the files."""

import json
from collections.abc import Sequence
from typing import Any

from shroom_platform.bundles.contents import DataFile
from shroom_platform.bundles.shapes import ListOf, Shape, common_columns
from shroom_platform.common.tables import Table, markdown_text
from shroom_platform.competitions.languages import language_name
from shroom_platform.competitions.licences import licence_statement
from shroom_platform.competitions.models import Bundle

ALL_TRACKS = "all-tracks"


def languages_of(files: Sequence[DataFile]) -> list[str]:
    """Return the codes of the languages that the files' tracks are named for."""
    return sorted({file.split.track.slug for file in files if language_name(file.split.track.slug)})


def data_card(bundle: Bundle, files: Sequence[DataFile], *, has_images: bool) -> str:
    """Return the text of the bundle's `README.md`."""
    competition, first = bundle.competition, files[0].split
    columns = ", ".join(map(markdown_text, common_columns(file.columns for file in files)))
    blocks = [
        _front_matter(bundle, files),
        f"# {markdown_text(competition.title)}",
        bundle.description,
        competition.task.description.strip(),
        "The texts are generated, and may be false or offensive.",
        "## Files",
        _table_of(files).as_markdown().strip(),
        f"Each line is a datapoint. The columns are {columns}.",
        "The images that datapoints name are in `images/`." if has_images else "",
        "Annotators appear only under pseudonyms. `task.toml` defines the task and its metrics, "
        "and `croissant.json` describes the files. `sha256sum -c SHA256SUMS` checks them.",
        "## Using it",
        f'```python\ndatasets.load_dataset("FOLDER")  # or ("FOLDER", "{first.track}")\n```',
        "```sh\nshroom import THIS.zip --task task.toml --competition NAME\n```",
        "## Licence",
        licence_statement(bundle.licence, bundle.licence_text),
        f"Credit: {markdown_text(bundle.credit)}" if bundle.credit else "",
        f"## Citation\n\n````\n{bundle.citation}\n````" if bundle.citation else "",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table_of(files: Sequence[DataFile]) -> Table:
    rows = [
        (
            file.path,
            file.split.track.title,
            file.split.version.item_count,
            "yes" if file.view.shows_gold else "no",
            file.split.version.number,
        )
        for file in files
    ]
    return Table(("File", "Track", "Datapoints", "Labels", "Version"), rows)


def _front_matter(bundle: Bundle, files: Sequence[DataFile]) -> str:
    """Return the card's YAML. Each value is written as JSON, which is YAML too."""
    configs = {ALL_TRACKS: list(files)}
    for file in files:
        configs.setdefault(file.split.track.slug, []).append(file)
    facts = {
        "pretty_name": bundle.competition.title,
        "license": bundle.licence,
        "language": languages_of(files),
        "configs": [_config(name, own) for name, own in configs.items()],
        "dataset_info": [
            {"config_name": name, "features": _features(common_columns(f.columns for f in own))}
            for name, own in configs.items()
        ],
    }
    lines = [f"{key}: {json.dumps(v, ensure_ascii=False)}" for key, v in facts.items() if v]
    return "\n".join(["---", *lines, "---"])


def _config(name: str, files: Sequence[DataFile]) -> dict[str, Any]:
    paths: dict[str, list[str]] = {}
    for file in files:
        # `datasets` allows no hyphen in a split's name.
        paths.setdefault(file.split.slug.replace("-", "_"), []).append(file.path)
    data_files = [{"split": split, "path": own} for split, own in paths.items()]
    return {"config_name": name, "default": name == ALL_TRACKS, "data_files": data_files}


def _features(columns: dict[str, Shape]) -> list[dict[str, Any]]:
    return [{"name": name, **_feature(shape)} for name, shape in columns.items()]


def _feature(shape: Shape) -> dict[str, Any]:
    if isinstance(shape, ListOf):
        return {"list": _feature(shape.element)}
    if isinstance(shape, dict):
        return {"struct": _features(shape)}
    return {"dtype": shape}
