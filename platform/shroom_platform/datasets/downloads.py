"""When participants get a split's inputs, and the file formats that they can have them in."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from shroom_platform.datasets.models import Split
from shroom_scoring.files.delimited import write_delimited
from shroom_scoring.files.parquet import write_parquet
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.limits import MEGABYTE


class Format(NamedTuple):
    title: str
    content_type: str
    write: Callable[[Iterable[Fields]], Iterator[bytes]]


def _json_array(rows: Iterable[Fields]) -> Iterator[bytes]:
    """Yield one JSON array, with one datapoint on each line."""
    opening = "[\n"
    for row in rows:
        yield (opening + json.dumps(row)).encode()
        opening = ",\n"
    yield b"\n]\n"


def _json_lines(rows: Iterable[Fields]) -> Iterator[bytes]:
    for row in rows:
        yield f"{json.dumps(row)}\n".encode()


def _parquet(rows: Iterable[Fields]) -> Iterator[bytes]:
    """Yield a Parquet file. It is built whole, since a column's type depends on all its rows."""
    return _through_disk(lambda: [write_parquet(list(rows))])


def _delimited(rows: Iterable[Fields], separator: str, start: str = "") -> Iterator[bytes]:
    """Yield a table. Its rows are read first, since any of them may add a column."""
    return _through_disk(
        lambda: map(str.encode, chain([start], write_delimited(list(rows), separator)))
    )


def _through_disk(make: Callable[[], Iterable[bytes]]) -> Iterator[bytes]:
    """Write a file that takes much memory to make, so that a slow reader holds none of that."""
    with SpooledTemporaryFile(MEGABYTE) as file:
        file.writelines(make())
        file.seek(0)
        yield from iter(partial(file.read, MEGABYTE // 4), b"")


FORMATS = {
    "json": Format("JSON", "application/json", _json_array),
    "jsonl": Format("JSON Lines", "application/jsonl", _json_lines),
    # Without a byte order mark, Excel reads a CSV file in a code page.
    "csv": Format("CSV", "text/csv", partial(_delimited, separator=",", start="\ufeff")),
    "tsv": Format("TSV", "text/tab-separated-values", partial(_delimited, separator="\t")),
    "parquet": Format("Parquet", "application/vnd.apache.parquet", _parquet),
}
"""Each format by its name, which is also its file's extension."""


def describe_release(split: Split) -> str:
    """Say which phase released the split, or when one will."""
    phases = [
        each for each in split.track.competition.phases.all() if each.split_slug == split.slug
    ]
    openings = {phase.opens: phase for phase in phases if phase.opens}
    if split.is_released_early:
        return "Released, whatever its phases"
    if not openings:
        return "Private until a phase on it opens"
    first = min(openings)
    if split.is_released():
        return f"Released by {openings[first]}"
    return f"Private until {first.in_words}, when {openings[first]} opens"
