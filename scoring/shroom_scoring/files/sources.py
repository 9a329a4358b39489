"""Turning what a caller hands over into a named file, so that one reader checks all of it."""

import io
import json
import os
import sys
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from shroom_scoring.files import read_bytes
from shroom_scoring.problems import refusal

_ACCEPTED = (
    "a path, an open file, a list of dicts, a pandas DataFrame, a datasets.Dataset, "
    "or a dict of these by file name"
)


class Tabular(Protocol):
    """A pandas `DataFrame` or a `datasets.Dataset`. Neither library is imported to name them."""

    def to_dict(self) -> Any: ...


Source = (
    str
    | os.PathLike[str]
    | IO[bytes]
    | IO[str]
    | Sequence[Mapping[str, Any]]
    | Tabular
    | Mapping[str, Any]
)
"""Data or predictions in any form that the library takes. A path may name a folder."""


class SourceFile(NamedTuple):
    name: str
    content: bytes


def read_source(source: Source, name: str) -> SourceFile:
    """Return a source as one file. `name` is used for a source that has no name of its own."""
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source))
    if hasattr(source, "read"):
        return _read_open_file(source, name)
    if _is_instance(source, "pandas", "DataFrame"):
        return SourceFile(name, _frame_as_json(source, name))
    if _is_instance(source, "datasets", "Dataset"):
        return SourceFile(name, _dataset_as_parquet(source))
    if _is_rows(source):
        return SourceFile(name, _rows_as_json(source, name))
    if isinstance(source, Mapping) and source and all(map(_is_source, source.values())):
        files = [(str(key), read_source(each, str(key))) for key, each in source.items()]
        return SourceFile(name, _zip(SourceFile(key, file.content) for key, file in files))
    text = f"It is {_describe(source)}. Give {_ACCEPTED}."
    raise refusal("bad-source", text, file=name)


def _is_instance(value: object, module: str, name: str) -> bool:
    """Whether the value is an instance of a library's class, without importing that library."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_rows(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(row, Mapping) for row in value)


def _is_source(value: object) -> bool:
    return (
        isinstance(value, str | os.PathLike)
        or hasattr(value, "read")
        or _is_instance(value, "pandas", "DataFrame")
        or _is_instance(value, "datasets", "Dataset")
        or _is_rows(value)
    )


def _describe(value: object) -> str:
    if isinstance(value, list | tuple):
        stray = next(row for row in value if not isinstance(row, Mapping))
        return f"a {type(value).__name__} that holds a value of the type {type(stray).__name__}"
    return f"of the type {type(value).__name__}"


def _read_path(path: Path) -> SourceFile:
    """Read a file, or zip the files that lie directly in a folder."""
    if not path.is_dir():
        return SourceFile(path.name, read_bytes(path))
    files = [SourceFile(p.name, read_bytes(p)) for p in sorted(path.glob("*")) if p.is_file()]
    if not files:
        raise refusal("empty", "The folder holds no file.", file=str(path))
    return SourceFile(path.resolve().name, _zip(files))


def _read_open_file(file: Any, name: str) -> SourceFile:
    if isinstance(own_name := getattr(file, "name", None), str) and own_name:
        name = Path(own_name).name
    try:
        content = file.read()
    except (OSError, ValueError) as error:  # closed, or opened with the wrong encoding
        raise refusal("unreadable", f"It can't be read: {error}.", file=name) from None
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    return SourceFile(name, content)


def _rows_as_json(rows: Any, name: str) -> bytes:
    return _as_json(list(map(dict, rows)), name)


def _dataset_as_parquet(dataset: Any) -> bytes:
    """Write a dataset as Parquet, which keeps the names that its class labels stand for."""
    buffer = io.BytesIO()
    dataset.to_parquet(buffer)
    return buffer.getvalue()


def _frame_as_json(frame: Any, name: str) -> bytes:
    """Write a DataFrame with its index, which says how its rows were reordered.

    `DataFrame.to_json` would round the numbers, and rounding can change ties.
    """
    if named := [level for level in frame.index.names if level is not None]:
        frame = frame.reset_index(named, drop=set(named) <= set(frame.columns))
    return _as_json(frame.to_dict(orient="split"), name)


def _as_json(value: object, name: str) -> bytes:
    try:
        return json.dumps(value, default=_plain_value).encode()
    except (TypeError, ValueError) as error:
        raise refusal("bad-source", f"It can't be read as a table: {error}.", file=name) from None


def _plain_value(value: Any) -> Any:
    """Convert an array, a tensor or one of their numbers. Anything else becomes text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _zip(files: Iterable[SourceFile]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(file.name), file.content)
    return buffer.getvalue()
