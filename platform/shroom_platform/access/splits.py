"""A split as one viewer may see it. Every page and download of datapoints goes through here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from django.db.models import Q, QuerySet

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record_hourly
from shroom_platform.datasets.models import Item, Split
from shroom_platform.datasets.store import BATCH
from shroom_scoring.kinds.base import Facet
from shroom_scoring.kinds.datapoints import Fields

MOST_SEARCH_WORDS = 20


@dataclass(frozen=True)
class SplitView:
    split: Split
    shows_gold: bool

    @classmethod
    def for_viewer(cls, viewer: Viewer, split: Split, *, want_gold: bool = True) -> "SplitView":
        allowed = split.version.has_gold and permissions.can_see_gold(viewer, split)
        return cls(split, shows_gold=want_gold and allowed)

    @property
    def shows_hidden_gold(self) -> bool:
        return self.shows_gold and not self.split.gold_is_public

    def note_reading(self, user: User) -> None:
        """Page by page, an organizer can read what a download would give."""
        if self.shows_hidden_gold:
            text = f"Read the hidden gold of {self.split} on the site."
            record_hourly(self.split.track.competition, user, "download", text)

    @property
    def facets(self) -> dict[Facet, dict[str, int]]:
        """The facets that may be shown, each with the count of each value."""
        kind, counts = self.split.kind, self.split.version.facet_counts
        return {
            facet: dict(sorted(counts[facet.field].items()))
            for facet in kind.facets
            if facet.field in counts
            and (self.shows_gold or not facet.is_gold)
            and (self.split.track.is_model_aware or facet.field != kind.checkpoint_field)
        }

    def rows(
        self, search: str = "", filters: Mapping[str, Any] | None = None
    ) -> QuerySet[Item, Any]:
        """Rows for `present`. A filter on a facet that isn't shown is ignored."""
        items = self.split.version.items.all()
        if words := search.casefold().split()[:MOST_SEARCH_WORDS]:
            items = items.filter(Q(*(("search_text__contains", w) for w in words)) | Q(key=search))
        for facet, counts in self.facets.items():
            if (value := (filters or {}).get(facet.field)) in counts:
                column = "gold__data" if facet.is_gold else "inputs"
                items = items.filter(**{f"{column}__{facet.field}": value})
        gold = ["gold__data"] if self.shows_gold else []
        return cast("QuerySet[Item, Any]", items.values("position", "key", "inputs", *gold))

    def present(self, row: Fields, prediction: Any = None) -> Fields:
        shown = self.split.kind.present(*self._visible(row), prediction)
        return {"number": row["position"] + 1, **shown}

    def export(self, spelling: str) -> Iterator[bytes]:
        """The split as one JSON array, a datapoint to a line."""
        lines, opening = [], "[\n"
        for row in self.rows().iterator(BATCH):
            datapoint = self.split.kind.export(*self._visible(row), spelling)
            lines.append(opening + json.dumps(datapoint))
            opening = ",\n"
            if len(lines) == BATCH:
                yield "".join(lines).encode()
                lines.clear()
        yield "".join([*lines, "\n]\n"]).encode()

    def _visible(self, row: Fields) -> tuple[Fields, Fields | None]:
        aware = self.split.track.is_model_aware
        return self.split.kind.public_inputs(row["inputs"], model_aware=aware), row.get(
            "gold__data"
        )
