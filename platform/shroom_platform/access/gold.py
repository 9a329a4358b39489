"""The gate to gold. Every page, download, analysis and report gets its labels here, for a viewer.

`SplitView` gives datapoints to show or download, and leaves out gold that the viewer may not see.
`gold_for` and `dataset_for` give labels to compute with, and refuse such a viewer.
"""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db.models import Case, Q, QuerySet, When
from django.db.models.fields.json import KeyTransform
from django.utils.crypto import salted_hmac

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record, record_hourly
from shroom_platform.common.forms import search_terms, searchable
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.downloads import FORMATS
from shroom_platform.datasets.models import Item, Split, SplitVersion
from shroom_platform.datasets.portions import portion_of
from shroom_platform.datasets.store import gold_of, version_with_gold
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.display import Facet
from shroom_scoring.problems import listing, refusal

DOWNLOAD_BATCH = 200
"""How many rows a download reads at once. It keeps no cursor, as its reader may be slow."""

_ID_PREFIX = re.compile(r"\A(?:id\b|#)[\s:=]*", re.IGNORECASE)
_ROW = re.compile(r"row ([0-9]{1,9})", re.IGNORECASE)
_PSEUDONYM = re.compile(r"a?\d{1,4}|annotator[ _-]?(\d+|[0-9a-f]{8,})", re.IGNORECASE)
"""Names such as `A2` and `annotator_5f04c1e9`, which say nothing of the person."""


def gold_for(
    viewer: Viewer, split: Split, version: SplitVersion | None = None
) -> dict[str, Fields]:
    """Return the gold of the split, or of one of its versions, by item key and in its order."""
    return gold_of(_readable_version(viewer, split, version))


def dataset_for(viewer: Viewer, split: Split, version: SplitVersion | None = None) -> Dataset:
    """Return the datapoints of the split, or of one of its versions, with gold and all columns."""
    return version_with_gold(_readable_version(viewer, split, version), split.kind)


def datapoints_at(
    viewer: Viewer, split: Split, version: SplitVersion, positions: Sequence[int]
) -> list[Datapoint]:
    """Return a few datapoints of a version with their gold, without loading the others."""
    items = _readable_version(viewer, split, version).items.filter(position__in=positions)
    rows = items.values_list("position", "key", "inputs", "gold__data")
    found = {position: Datapoint(key, inputs, gold) for position, key, inputs, gold in rows}
    return [found[position] for position in positions]


def public_keys(viewer: Viewer, board: Board) -> Set[str]:
    """Tell an organizer which datapoints the board's live scores are on. Others never learn it."""
    phase, split = board.phase, board.split
    if not permissions.can_organize(viewer, phase.competition):
        raise PermissionDenied
    return portion_of(split.version, split.kind, phase.effective_share, phase.live_part).gold.keys()


def _readable_version(viewer: Viewer, split: Split, version: SplitVersion | None) -> SplitVersion:
    version = version or split.version
    if version.split_id != split.pk or not permissions.can_see_gold(viewer, split):
        raise PermissionDenied
    return version


def _named_by(text: str) -> Q:
    """Match the datapoint that a search names: by its id, or as pages do, "id 17" or "Row 3"."""
    if row := _ROW.fullmatch(text):
        return Q(position=int(row[1]) - 1)
    return Q(key__iexact=text) | Q(key__iexact=_ID_PREFIX.sub("", text))


@dataclass(frozen=True)
class SplitView:
    split: Split
    shows_gold: bool
    names_annotators: bool = True
    """Whether votes keep the annotators' names that they were imported with."""

    @classmethod
    def for_viewer(cls, viewer: Viewer, split: Split, *, want_gold: bool = True) -> "SplitView":
        """Return a view that shows the gold only if the viewer may see it and wants it."""
        allowed = split.version.has_gold and permissions.can_see_gold(viewer, split)
        return cls(split, shows_gold=want_gold and allowed)

    @property
    def shows_hidden_gold(self) -> bool:
        return self.shows_gold and not self.split.gold_is_public

    def record_reading(self, user: User) -> None:
        """Record in the audit log that the user is reading hidden gold, if the view shows any.

        Page by page, an organizer can read all that a download would give.
        """
        if self.shows_hidden_gold:
            text = f"Read the hidden gold of {self.split} on the site."
            record_hourly(self.split.track.competition, user, "download", text)

    @property
    def facets(self) -> dict[Facet, dict[str, int]]:
        """The facets that the viewer may see, each with the count of each of its values."""
        counts = self.split.version.facet_counts
        return {
            facet: dict(sorted(counts[facet.field].items()))
            for facet in self.split.kind.display.facets
            if facet.field in counts and self._shows(facet)
        }

    def _shows(self, facet: Facet) -> bool:
        if facet.is_gold and not self.shows_gold:
            return False
        return (
            self.split.track.is_model_aware
            or facet.field != self.split.kind.schema.checkpoint_field
        )

    def rows(
        self, search: str = "", filters: Mapping[str, Any] | None = None
    ) -> QuerySet[Item, Any]:
        """Return the matching rows, to pass to `present`. Filters on hidden facets are ignored."""
        items = self.split.version.items.all()
        if terms := search_terms(search):
            has_every_term = Q(*(("search_text__contains", searchable(term)) for term in terms))
            is_named = _named_by(" ".join(terms))
            named_first = Case(When(is_named, then=0), default=1)
            items = items.filter(has_every_term | is_named).order_by(named_first, "position")
        filters = filters or {}
        for facet, counts in self.facets.items():
            if (value := filters.get(facet.field)) in counts:
                # A criterion's name may be that of a lookup, so it can't be part of a keyword.
                found: Any = "gold__data" if facet.is_gold else "inputs"
                for key in facet.gold_path or [facet.field]:
                    found = KeyTransform(key, found)
                name = f"facet_{len(items.query.annotations)}"
                items = items.alias(**{name: found}).filter(**{name: facet.stored(value)})
        gold = ["gold__data"] if self.shows_gold else []
        extra = ["extra"] if self.split.kind.task.public else []
        return cast("QuerySet[Item, Any]", items.values("position", "key", "inputs", *extra, *gold))

    def present(self, row: Fields, prediction: Any = None) -> Fields:
        """Return what a page shows of a row, with a system's prediction if one is given."""
        shown = self.split.kind.display.present(*self._visible(row), prediction)
        return {"number": row["position"] + 1, **shown}

    @property
    def other_formats(self) -> list[tuple[str, str]]:
        """The name and title of each format that it can be downloaded in, beside the usual one."""
        return [(name, each.title) for name, each in FORMATS.items()][1:]

    def excerpt(self, row: Fields) -> Fields:
        """Return what a page of many rows shows of one."""
        shown = self.split.kind.display.excerpt(*self._visible(row))
        return {"number": row["position"] + 1, **shown}

    def file_name(self, file_format: str = "json") -> str:
        """Return the name of its download, which marks hidden gold so that nobody passes it on."""
        warning = ".hidden-gold" if self.shows_hidden_gold else ""
        return f"{self.split}{warning}.{file_format}"

    def download(self, user: User, spelling: str | None, file_format: str) -> Iterator[bytes]:
        """Return the split as a file, and record a download of hidden gold in the audit log."""
        spellings = self.split.kind.schema.spellings
        if spelling and spelling not in spellings:
            raise refusal("bad-request", f"The spelling must be one of {listing(spellings)}.")
        if file_format not in FORMATS:
            raise refusal("bad-request", f"The format must be one of {listing(FORMATS)}.")
        if self.shows_hidden_gold:
            version = self.split.version.number
            text = f"Downloaded the hidden gold of {self.split}, version {version}."
            record(self.split.track.competition, user, "download", text)
        return self.export(spelling or spellings[0], file_format)

    def export(self, spelling: str, file_format: str = "json") -> Iterator[bytes]:
        """Yield the split as a file in one of the `FORMATS`."""
        return FORMATS[file_format].write(self.datapoints(spelling))

    def datapoints(self, spelling: str) -> Iterator[Fields]:
        """Yield each datapoint in the task's own columns."""
        kind = self.split.kind
        for start in range(0, self.split.version.item_count, DOWNLOAD_BATCH):
            for row in self.rows().filter(position__range=(start, start + DOWNLOAD_BATCH - 1)):
                yield kind.export(*self._visible(row), spelling)

    def _visible(self, row: Fields) -> tuple[Fields, Fields | None]:
        """Return the inputs that participants may see, and the gold if the row has it."""
        model_aware = self.split.track.is_model_aware
        inputs = self.split.kind.schema.public_inputs(
            row["inputs"], model_aware=model_aware, extra=row.get("extra")
        )
        gold = row.get("gold__data")
        if gold and not self.names_annotators:
            gold = _with_pseudonyms(gold, self.split.track.competition)
        return inputs, gold


def _with_pseudonyms(gold: Fields, competition: Competition) -> Fields:
    """Return a datapoint's gold with a pseudonym for each annotator whose votes go by a name.

    An annotator has the same one throughout a competition. Only the site's secret key leads from a
    name to its pseudonym, so a guess at the name can't be checked.
    """
    field = competition.kind.schema.votes_field
    if not isinstance(votes := gold.get(field), dict):
        return gold
    return gold | {field: {_pseudonym(name, competition): vote for name, vote in votes.items()}}


def _pseudonym(name: str, competition: Competition) -> str:
    if _PSEUDONYM.fullmatch(name):
        return name
    digest = salted_hmac(f"annotators of {competition.slug}", name, algorithm="sha256")
    return f"annotator_{digest.hexdigest()[:16]}"
