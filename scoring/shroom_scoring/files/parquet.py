"""Read and write Parquet files. pyarrow is slow to import, so it is imported when first needed."""

import io
import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from shroom_scoring.files.budget import Budget
from shroom_scoring.files.table import INDEX, Row, Table
from shroom_scoring.problems import Refused, needing_extras, refusal

_SIGNATURE = b"PAR1"
_PANDAS_INDEX = "__index_level_0__"


def looks_like_parquet(data: bytes) -> bool:
    return data.startswith(_SIGNATURE) and b"\0" in data[:1024]


@needing_extras("A Parquet file")
def read_parquet(data: bytes, name: str, budget: Budget) -> Table:
    import pyarrow

    try:
        rows, notes = _read_rows(data, budget)
        _restore_index(rows, json.loads(notes.get(b"pandas", "{}")))
        _name_classes(rows, json.loads(notes.get(b"huggingface", "{}")))
    except (Refused, MemoryError):
        raise
    except (pyarrow.ArrowException, OSError, *_MALFORMED) as error:
        text = f"The Parquet file is damaged or cut short ({error}). Save it again."
        raise refusal("format", text) from None
    return Table(name, rows)


_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
"""What a file's notes or values raise if they aren't as their writers define them."""


def _read_rows(data: bytes, budget: Budget) -> tuple[list[Row], dict[bytes, bytes]]:
    """Return a file's rows, and the notes that its writer left on the schema."""
    import pyarrow
    import pyarrow.parquet

    plain = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    metadata, schema = plain.metadata, plain.schema_arrow
    budget.limits.check_rows(metadata.num_rows)
    budget.limits.check_columns(metadata.num_columns)
    if len(set(schema.names)) < len(schema.names):
        raise refusal("header", "Two columns have the same name. Rename or remove one.")
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    budget.spend_rows(sum(max(group.num_rows, 1) for group in groups))
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    budget.spend_values(sum(chunk.num_values for chunk in chunks))
    budget.spend_bytes(sum(chunk.total_uncompressed_size for chunk in chunks))

    # A long text can be stored once and used in every row. So it is measured before it is copied.
    packed = pyarrow.parquet.ParquetFile(
        pyarrow.BufferReader(data), metadata=metadata, read_dictionary=_dictionary_columns(chunks)
    )
    rows: list[Row] = []
    for number in range(len(groups)):
        group = packed.read_row_group(number, use_threads=False)
        for column in group.columns:
            budget.spend_bytes(sum(map(_repeated_bytes, column.chunks)))
        for batch in group.to_batches(max_chunksize=10_000):
            rows += [_as_json(row, 2, budget) for row in batch.to_pylist()]
    return rows, schema.metadata or {}


def _dictionary_columns(chunks: Sequence[Any]) -> list[str]:
    """Return the columns whose texts pyarrow can read as a dictionary and indices into it."""
    stored_so = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    partly = {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}
    return sorted(stored_so - partly)


def _repeated_bytes(array: Any) -> int:
    """Return how much longer an array's texts get when each use of one is a copy."""
    import numpy as np
    import pyarrow

    if isinstance(array, pyarrow.DictionaryArray):
        sizes = np.array([len(str(text)) for text in array.dictionary.to_pylist()], dtype=np.int64)
        used = [index for index in array.indices.to_pylist() if index is not None]
        return max(int(sizes[used].sum() - sizes.sum()), 0)
    return sum(map(_repeated_bytes, _children(array)))


def _children(array: Any) -> Iterator[Any]:
    import pyarrow

    if isinstance(array, pyarrow.StructArray):
        yield from (array.field(number) for number in range(array.type.num_fields))
    elif pyarrow.types.is_nested(array.type):
        yield array.values


def _as_json(value: Any, depth: int, budget: Budget) -> Any:
    """Convert what Arrow has and JSON lacks: maps, decimals, bytes and dates."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        value = dict(value)
    if isinstance(value, dict | list):
        budget.limits.check_nesting(depth)
    if isinstance(value, dict):
        return {str(key): _as_json(part, depth + 1, budget) for key, part in value.items()}
    if isinstance(value, list):
        return [_as_json(part, depth + 1, budget) for part in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return float(value) if isinstance(value, Decimal) else str(value)


def _restore_index(rows: list[Row], notes: dict[str, Any]) -> None:
    """Give each row its pandas index, of which a file holds only the bounds if it is a range."""
    for index in notes.get("index_columns", [])[:1]:
        if index == _PANDAS_INDEX:
            for row in rows:
                row[INDEX] = row.pop(index, None)
        elif isinstance(index, dict):
            keys = range(index["start"], index["stop"], index["step"])
            # If the lengths differ, the rows were filtered after pandas noted this index.
            if len(keys) == len(rows):
                for row, key in zip(rows, keys, strict=True):
                    row.setdefault(str(index["name"] or INDEX), key)


def _name_classes(rows: list[Row], notes: dict[str, Any]) -> None:
    """Replace the numbers in Hugging Face's `ClassLabel` columns by their names.

    Classes are often numbered alphabetically, which makes 0 stand for `Hallucination`.
    """
    for field, feature in notes.get("info", {}).get("features", {}).items():
        entry = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(entry, dict) and entry.get("_type") == "ClassLabel":
            names = dict(enumerate(map(str, entry["names"])))
            for row in rows:
                if isinstance(row.get(field), list):
                    row[field] = [names.get(number) for number in row[field]]
                elif isinstance(row.get(field), int):
                    row[field] = names.get(row[field])


@needing_extras("A Parquet file")
def write_parquet(rows: Sequence[Row]) -> bytes:
    """Return rows as a Parquet file.

    A column that Arrow has no type for, such as ids that are numbers in some rows and words in
    others, is written as text, with lists and objects as JSON.
    """
    import pyarrow
    import pyarrow.parquet

    columns = {}
    for field in Table("", list(rows)).fields:
        cells = [row.get(field) for row in rows]
        try:
            columns[field] = pyarrow.array(cells)
            pyarrow.parquet.write_table(pyarrow.table([columns[field][:0]], [field]), io.BytesIO())
        except (pyarrow.ArrowException, OverflowError):
            columns[field] = pyarrow.array([_as_text(cell) for cell in cells])
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), buffer)
    return buffer.getvalue()


def _as_text(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
