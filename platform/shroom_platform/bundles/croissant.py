"""A bundle's metadata in Croissant 1.0, the format in which dataset catalogues index it."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from django.conf import settings

from shroom_platform.bundles.card import languages_of
from shroom_platform.bundles.contents import DataFile
from shroom_platform.bundles.shapes import FLOAT, INTEGER, ListOf, Shape
from shroom_platform.competitions.licences import licence_url
from shroom_platform.competitions.models import Bundle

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
