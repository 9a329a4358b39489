"""A bundle's data files as its card and metadata describe them, with the type of each column.

Left to themselves they guess it from the first file, and then refuse a file that differs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeAlias

from shroom_platform.access.bundles import views_in_bundle
from shroom_platform.access.gold import SplitView
from shroom_platform.competitions.models import Bundle
from shroom_platform.datasets.models import Split
from shroom_scoring.problems import listing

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


FILE_NAME = r"(?P<split>[\w-]+)\.(?P<track>[\w-]+)\.jsonl$"
"""The pattern of a data file's name."""
SAMPLED_ROWS = 50


@dataclass
class DataFile:
    """One split of one track. Its columns and checksum are known once it has been written."""

    view: SplitView
    columns: Columns = field(default_factory=dict)
    sha256: str = ""

    @property
    def split(self) -> Split:
        return self.view.split

    @property
    def path(self) -> str:
        return f"data/{self.split}.jsonl"


def omissions(bundle: Bundle) -> list[str]:
    """Tell an organizer in sentences what the bundle leaves out. Empty if it has everything."""
    views = views_in_bundle(bundle)
    found = [
        f"The split {slug} is left out, as it isn't released."
        for slug in bundle.splits
        if all(view.split.slug != slug for view in views)
    ]
    private: set[str] = set()
    for view in views:
        version = view.split.version
        if version.has_gold and not view.shows_gold:
            found.append(f"The labels of {view.split.slug} are left out, as they aren't released.")
        for extra in version.items.values_list("extra", flat=True)[:SAMPLED_ROWS]:
            private.update(extra or ())
    if columns := sorted(private - set(bundle.competition.task.public)):
        found.append(
            f"These columns are left out, as the task keeps them private: {listing(columns)}."
        )
    return list(dict.fromkeys(found))
