"""A bundle's data card, and its metadata in Croissant 1.0, which dataset catalogues index.

The card's front matter tells `datasets.load_dataset` how to read the files.
"""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from django.conf import settings

from shroom_platform.common.tables import Table, markdown_text, yaml_value
from shroom_platform.competitions.models import Bundle
from shroom_platform.competitions.names import language_name, licence_statement, licence_url
from shroom_platform.reports.bundles.contents import (
    FLOAT,
    INTEGER,
    DataFile,
    ListOf,
    Shape,
    common_columns,
)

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
    """Return the card's YAML."""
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
    lines = [f"{key}: {yaml_value(v)}" for key, v in facts.items() if v]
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


_OWN_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated "
    "replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _OWN_TERMS.split()},
}
_DATA_TYPES = {"bool": "sc:Boolean", INTEGER: "sc:Integer", FLOAT: "sc:Float"}


def croissant(bundle: Bundle, files: Sequence[DataFile]) -> bytes:
    """Return the content of `croissant.json`, with a record set for each data file."""
    competition = bundle.competition
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": bundle.name,
        "description": bundle.description or f"The data of {competition.title}.",
        "url": settings.SITE_URL and settings.SITE_URL + competition.get_absolute_url(),
        "license": licence_url(bundle.licence) or bundle.licence_text,
        "citeAs": bundle.citation,
        "creator": bundle.credit and {"@type": "sc:Organization", "name": bundle.credit},
        "datePublished": bundle.created_at.date().isoformat(),
        "version": f"1.0.{sum(file.split.version.number - 1 for file in files)}",
        "inLanguage": languages_of(files),
        "distribution": list(map(_file_object, files)),
        "recordSet": list(map(_record_set, files)),
    }
    given = {key: value for key, value in dataset.items() if value}
    return json.dumps(given, indent=1, ensure_ascii=False).encode()


def _file_object(file: DataFile) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": file.path,
        "name": file.path,
        "contentUrl": file.path,
        "encodingFormat": "application/jsonlines",
        "sha256": file.sha256,
    }


def _record_set(file: DataFile) -> dict[str, Any]:
    name = str(file.split)
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{quote(column, safe='')}",
            "name": column,
            **_type_of(shape),
            "source": {"fileObject": {"@id": file.path}, "extract": {"column": column}},
        }
        for column, shape in file.columns.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}


def _type_of(shape: Shape) -> dict[str, Any]:
    """Return a column's type. Croissant has none for free JSON, so that is described as text."""
    if isinstance(shape, ListOf):
        return _type_of(shape.element) | {"repeated": True}
    return {"dataType": _DATA_TYPES.get(str(shape), "sc:Text")}
