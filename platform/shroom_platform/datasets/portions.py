"""The secret draw that divides a split into a public and a private part.

Each datapoint has a place from 0 to 1, and the public part at a share is the datapoints whose
places are below it. So a greater share only adds to the public part. A version's places are drawn
when it is first scored, and never change. They follow on from those of the split's earlier versions
and other tracks, so that nothing that has been shown becomes private.
"""

import hashlib
import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress

import numpy as np
from django.db import transaction
from django.db.models import Max, QuerySet

from shroom_platform.competitions.models import Part, Phase
from shroom_platform.datasets.models import Draw, Split, SplitVersion
from shroom_platform.datasets.store import datapoints_of, gold_of, version_with_gold
from shroom_scoring.datasets.dataset import Dataset, hashed_rows
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields, text_digest

chance: random.Random = random.SystemRandom()
_NUMBER = "<f8"
CACHED_PARTS = 256
_GIVEN_PLACES = {Part.PUBLIC.value: 0.0, Part.PRIVATE.value: 1.0}
"""The places of the datapoints that the role `portion` puts in a part."""


@dataclass(frozen=True)
class Coverage:
    """What a score or a board covers, which prints as "all 1,500 datapoints" or the like."""

    part: Part
    size: int
    total: int

    @classmethod
    def of(cls, part: Part, size: int | None, version: SplitVersion) -> "Coverage":
        """Return the coverage of a part of this size. Scores with no size are of the whole."""
        size = version.item_count if size is None else size
        return cls(Part.WHOLE if size == version.item_count else part, size, version.item_count)

    def __str__(self) -> str:
        if self.part == Part.WHOLE:
            return f"all {self.total:,} datapoints"
        return f"{self.part.label} ({self.size:,} of {self.total:,} datapoints)"


@dataclass(frozen=True)
class Portion:
    """The gold of one part by item key, with the hash that a file of just those rows has."""

    gold: dict[str, Fields]
    content_hash: str


def portion_of(version: SplitVersion, kind: Kind, share: float, part: Part) -> Portion:
    """Return a part of a labelled version. If nothing is left private, the whole stands for it."""
    gold = gold_of(version)
    if part == Part.WHOLE:
        return Portion(gold, version.content_hash)
    is_in, content_hash = _part(version, kind, share, part)
    return Portion(dict(compress(gold.items(), is_in)), content_hash)


def hash_of_part(version: SplitVersion, kind: Kind, share: float, part: Part) -> str:
    """Return the `content_hash` of `portion_of`, without keeping any gold in this process."""
    return version.content_hash if part == Part.WHOLE else _part(version, kind, share, part)[1]


_Part = tuple[list[bool], str]
"""Whether each datapoint is in a part, and the part's hash."""


def _part(version: SplitVersion, kind: Kind, share: float, part: Part) -> _Part:
    found = version.draws.filter(roles=roles_digest(kind)).values_list("places", flat=True)
    while (places := found.first()) is None:
        _draw(version, kind)
    return _parts(version, version.content_hash, kind, bytes(places), share)[part]


@lru_cache(CACHED_PARTS)
def _parts(
    version: SplitVersion, _content_hash: str, kind: Kind, places: bytes, share: float
) -> dict[Part, _Part]:
    is_public = np.frombuffer(places, _NUMBER) < share
    masks = {Part.PUBLIC: is_public, Part.PRIVATE: is_public if is_public.all() else ~is_public}
    digests = {part: hashlib.sha256() for part in masks}
    for at, row in enumerate(hashed_rows(kind, datapoints_of(version))):
        for part, is_in in masks.items():
            if is_in[at]:
                digests[part].update(row)
    return {part: (masks[part].tolist(), digests[part].hexdigest()) for part in masks}


def expected_sizes(dataset: Dataset, share: float) -> tuple[int, int]:
    """Return about how many datapoints the public and the private part would have."""
    given = dataset.portions or []
    drawn = len(dataset.items) - sum(map(bool, given))
    public = given.count(Part.PUBLIC) + round(drawn * share)
    return public, len(dataset.items) - public


def roles_digest(kind: Kind) -> str:
    """Return a digest of the columns that a draw depends on. Naming one makes no new version."""
    return text_digest([kind.schema.group_column, kind.task.fields.get("portion", "")])


def _draw(version: SplitVersion, kind: Kind) -> None:
    """Draw the places of a version, with those of the other tracks' that have none yet.

    This stores nothing if another job has drawn for the split meanwhile.
    """
    competition, slug, roles = (
        version.split.track.competition,
        version.split.slug,
        roles_digest(kind),
    )
    splits = Split.objects.filter(track__competition=competition, slug=slug)
    draws = Draw.objects.filter(version__split__in=splits).select_related("version").order_by("pk")
    earlier = list(draws)
    drawn = {draw.version_id for draw in earlier if draw.roles == roles}
    if version.pk in drawn:
        return
    others = splits.exclude(pk=version.split.pk).select_related("current").order_by("pk")
    in_use = [split.version for split in others if split.version.has_gold]
    lottery = Lottery(_greatest_share(competition.phases.filter(split_slug=slug)))
    for draw in earlier:
        places = np.frombuffer(draw.places, _NUMBER).tolist()
        is_in_use = draw.roles == roles and draw.version in in_use
        dataset = version_with_gold(draw.version, kind)
        lottery.remember(draw.version.split_id, dataset, places, is_in_use=is_in_use)
    wanted = {each.split.pk: each for each in (version, *in_use) if each.pk not in drawn}
    found = lottery.draw({track: version_with_gold(each, kind) for track, each in wanted.items()})
    with transaction.atomic():
        competition.lock()
        if draws.count() == len(earlier):
            Draw.objects.bulk_create(
                Draw(version=each, roles=roles, places=np.array(found[track], _NUMBER).tobytes())
                for track, each in wanted.items()
            )


def _greatest_share(phases: QuerySet[Phase]) -> float:
    """Return the greatest public share, short of the whole, on which teams have been scored."""
    divided = phases.filter(effective_share__lt=1, entries__submission__team__isnull=False)
    return divided.aggregate(share=Max("effective_share"))["share"] or 0


@dataclass(frozen=True)
class _Ticket:
    """A datapoint, with the names by which it is known in other versions and tracks."""

    track: Hashable
    key: str
    texts: Hashable | None
    group: Hashable | None
    given_place: float | None

    @property
    def names(self) -> list[Hashable]:
        return [("key", self.track, self.key), *self.bonds]

    @property
    def bonds(self) -> list[Hashable]:
        """The datapoint's texts and group. Datapoints that share either go into the same part."""
        return [name for name in (self.texts, self.group) if name]


def _tickets(track: Hashable, dataset: Dataset) -> list[_Ticket]:
    blanks = [None] * len(dataset.items)
    tickets = []
    for item, group, portion in zip(
        dataset.items, dataset.groups or blanks, dataset.portions or blanks, strict=True
    ):
        texts = [item.inputs.get(name, "").split() for name in dataset.kind.schema.text_fields]
        tickets.append(
            _Ticket(
                track,
                item.key,
                texts=("texts", text_digest(texts)) if any(texts) else None,
                group=("group", group) if group else None,
                given_place=_GIVEN_PLACES.get(portion or ""),
            )
        )
    return tickets


def _units(tickets: Sequence[_Ticket]) -> list[list[_Ticket]]:
    """Gather the tickets that a group or the same texts bind together, directly or not."""
    bound = defaultdict(list)
    for ticket in tickets:
        for bond in ticket.bonds:
            bound[bond].append(ticket)
    units, seen = [], set()
    for first in tickets:
        waiting, unit = [first], []
        while waiting:
            if (ticket := waiting.pop()) not in seen:
                seen.add(ticket)
                unit.append(ticket)
                waiting += [other for bond in ticket.bonds for other in bound.pop(bond, ())]
        if unit:
            units.append(unit)
    return units


@dataclass
class Lottery:
    """Gives each datapoint a place from 0 to 1, and reuses the places of earlier draws."""

    shown: float = 0
    """The places below this have been shown, so their datapoints stay public."""
    _known: dict[Hashable, float] = field(default_factory=dict)
    _fixed: dict[Hashable, float] = field(default_factory=dict)
    """The places of the texts that another track is being scored on."""

    def remember(
        self, track: Hashable, dataset: Dataset, places: Sequence[float], *, is_in_use: bool = False
    ) -> None:
        for ticket, place in zip(_tickets(track, dataset), places, strict=True):
            self._note(ticket, place)
            if is_in_use and ticket.texts:
                self._fixed[ticket.texts] = place

    def draw(self, datasets: dict[int, Dataset]) -> dict[int, list[float]]:
        """Return the places of each track's datapoints, in their order."""
        tickets = {track: _tickets(track, dataset) for track, dataset in datasets.items()}
        by_track = defaultdict(list)
        for unit in _units([ticket for own in tickets.values() for ticket in own]):
            by_track[unit[0].track].append(unit)
        places: dict[_Ticket, float] = {}
        for units in by_track.values():
            inherited = [self._inherited_place(unit) for unit in units]
            count, offset = inherited.count(None), chance.random()
            # Even steps make a part's size as close to its share as it can be.
            new = [(step + offset) / count for step in chance.sample(range(count), count)]
            for unit, found in zip(units, inherited, strict=True):
                place = new.pop() if found is None else found
                places |= {ticket: self._own_place(ticket, place) for ticket in unit}
            for ticket in (ticket for unit in units for ticket in unit):
                self._note(ticket, places[ticket])
        return {track: [places[ticket] for ticket in own] for track, own in tickets.items()}

    def _note(self, ticket: _Ticket, place: float) -> None:
        for name in ticket.names:
            known = self._known.get(name, 1)
            self._known[name] = min(known, place) if known < self.shown else place
        self._known["id", ticket.key] = place

    def _places_known_of(self, tickets: Sequence[_Ticket]) -> list[float]:
        names = (name for ticket in tickets for name in ticket.names)
        return [self._known[name] for name in names if name in self._known]

    def _inherited_place(self, unit: Sequence[_Ticket]) -> float | None:
        """Return the place that a unit gets from the past or from its file, if it gets one.

        An id that another track has decides last, as that may be a translation of the datapoint.
        """
        known = self._places_known_of(unit)
        if shown := [place for place in known if place < self.shown]:
            return min(shown)
        given = [ticket.given_place for ticket in unit if ticket.given_place is not None]
        by_id = [self._known.get(("id", ticket.key)) for ticket in unit]
        return next((place for place in (*given, *known, *by_id) if place is not None), None)

    def _own_place(self, ticket: _Ticket, of_unit: float) -> float:
        """Return the unit's place, unless the file or another track has settled this ticket's."""
        if ticket.given_place is None:
            return self._fixed.get(ticket.texts, of_unit)
        own = self._known.get(ticket.names[0], 1), self._known.get(ticket.texts, 1)
        return min(*own, ticket.given_place) if min(own) < self.shown else ticket.given_place
