"""Reordering a ranked board for reading. Ranks stay as they are."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from shroom_platform.boards.ranks import Row
from shroom_platform.boards.view import BoardView
from shroom_scoring.metrics import Metric


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    key: Callable[[Row], Any]
    starts_descending: bool = False
    is_number: bool = False
    is_minor: bool = False
    """Whether it is left out on narrow screens."""


@dataclass(frozen=True)
class Heading:
    column: Column
    direction: str
    """`ascending` or `descending` if the board is sorted by this column, and otherwise empty."""
    link: str
    """The `sort` value that a click asks for."""


_PUBLIC_RANK = Column("public-rank", "Public rank", lambda row: row.public_rank or math.inf)


def _columns(view: BoardView) -> list[Column]:
    def of_metric(metric: Metric) -> Column:
        key = partial(_metric_key, metric)
        return Column(
            metric.name,
            metric.title,
            key,
            starts_descending=metric.higher_is_better,
            is_number=True,
            is_minor=metric not in view.ranking,
        )

    places = {id(row): place for place, row in enumerate(view.rows)}
    return [
        Column("rank", "Rank", lambda row: places[id(row)]),
        *([_PUBLIC_RANK] if view.other_part else []),
        Column("team", "Team", lambda row: row.name.casefold()),
        *map(of_metric, view.metrics),
        Column(
            "entries",
            "Entries",
            lambda row: row.entries,
            starts_descending=True,
            is_number=True,
            is_minor=True,
        ),
        Column(
            "received",
            "Received",
            lambda row: row.received_at,
            starts_descending=True,
            is_minor=True,
        ),
    ]


def _metric_key(metric: Metric, row: Row) -> float:
    """Return the row's value to sort by, which is at the worse end if it is undefined."""
    goodness = metric.goodness(metric.value_in(row.metrics))
    return goodness if metric.higher_is_better else -goodness


def sort_rows(view: BoardView, sort: str) -> tuple[list[Heading], list[Row]]:
    """Return the headings and the sorted rows. `sort` is a column's name, or `-name` to descend."""
    columns = _columns(view)
    chosen = next((c for c in columns if c.name == sort.removeprefix("-")), columns[0])
    descending = sort == f"-{chosen.name}"
    headings = []
    for column in columns:
        if column is chosen:
            direction = "descending" if descending else "ascending"
            click_descends = not descending
        else:
            direction, click_descends = "", column.starts_descending
        link = f"-{column.name}" if click_descends else column.name
        headings.append(Heading(column, direction, link))
    return headings, sorted(view.rows, key=chosen.key, reverse=descending)
