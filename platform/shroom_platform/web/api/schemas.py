"""What the API's routes share: their refusals, and cutting lists into pages."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import Field

from shroom_scoring.client.replies import Refusal

PAGE_SIZE = 100

PageNumber = Annotated[int, Field(ge=1, le=1_000_000)]


def refusals(*statuses: int) -> dict[int, type[Refusal]]:
    """Describe a route's error replies, adding the 400 and 503 that any route may give."""
    return dict.fromkeys(sorted({400, *statuses, 503}), Refusal)


def page_of(items: Sequence[Any] | QuerySet[Any], page: int) -> tuple[list[Any], int | None]:
    """Return a page's items, and the number of the next page if there is one."""
    start = (page - 1) * PAGE_SIZE
    found = list(items[start : start + PAGE_SIZE + 1])
    return found[:PAGE_SIZE], page + 1 if len(found) > PAGE_SIZE else None
