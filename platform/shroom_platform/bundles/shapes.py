"""Working out the type of each column, which dataset libraries need to be told.

Left to themselves they guess it from the first file, and then refuse a file that differs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

NULL, INTEGER, FLOAT, IRREGULAR = "null", "int64", "float64", "json"
_SCALARS = {type(None): NULL, bool: "bool", int: INTEGER, float: FLOAT, str: "string"}


@dataclass(frozen=True)
class ListOf:
    element: "Shape"


Shape: TypeAlias = "str | ListOf | dict[str, Shape]"
"""A scalar type by the name that `datasets` gives it, a list, or an object with fixed keys."""
Columns: TypeAlias = dict[str, Shape]


def shape_of(value: Any) -> Shape:
    if isinstance(value, dict):
        return {key: shape_of(each) for key, each in value.items()} or IRREGULAR
    if isinstance(value, list | tuple):
        return ListOf(reduce(common_shape, [NULL, *map(shape_of, value)]))
    if isinstance(value, int) and abs(value) >= 2**63:
        return IRREGULAR
    return _SCALARS[type(value)]


def common_shape(first: Shape, second: Shape) -> Shape:
    """Return the narrowest shape that holds the values of both, which may be `IRREGULAR`."""
    if second in (first, NULL):
        return first
    if first == NULL:
        return second
    if (first, second) in ((INTEGER, FLOAT), (FLOAT, INTEGER)):
        return FLOAT
    if isinstance(first, ListOf) and isinstance(second, ListOf):
        return ListOf(common_shape(first.element, second.element))
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        return common_columns([first, second])
    return IRREGULAR


def common_columns(tables: Iterable[Mapping[str, Shape]]) -> Columns:
    """Return every column that any of the tables has, with a shape that suits them all."""
    columns: Columns = {}
    for table in tables:
        for name, shape in table.items():
            columns[name] = common_shape(columns.get(name, NULL), shape)
    return columns
