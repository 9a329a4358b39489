"""Dividing labelled items into dev and test, and between two tracks."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from shroom_scoring.annotation.shuffling import shuffle_key


@dataclass(frozen=True)
class Item:
    """A labelled item, with what is needed to assign it to a split and a track."""

    name: str
    source: str
    strata: tuple[str, ...]
    """Its value for each property that should be balanced across the parts."""
    is_for_both: bool = True
    """Whether either track can take it. If not, it goes to the first."""


def dev_and_test(
    items: Sequence[Item], dev_share: float, seed: object
) -> tuple[list[Item], list[Item]]:
    """Divide the items into dev and test, keeping those with the same source together."""
    by_source: dict[str, list[Item]] = {}
    for item in items:
        by_source.setdefault(item.source, []).append(item)
    dev, test = _distribute(list(by_source.values()), [dev_share, 1 - dev_share], (seed, "splits"))
    return dev, test


def two_tracks(
    items: Sequence[Item], overlap: float, seed: object
) -> tuple[list[Item], list[Item]]:
    """Divide the items between two tracks that are as equal in size as possible.

    `overlap` is the share of the second track's items that the first has too.
    """
    bound = [item for item in items if not item.is_for_both]
    free = [[item] for item in items if item.is_for_both]
    second = min(len(items) / (2 - overlap), len(free))
    sizes = [len(free) - second, (1 - overlap) * second, overlap * second]
    shares = [size / (len(free) or 1) for size in sizes]
    first_only, second_only, both = _distribute(free, shares, (seed, "tracks"))
    return bound + first_only + both, second_only + both


def _distribute(
    groups: list[list[Item]], shares: Sequence[float], seed: object
) -> list[list[Item]]:
    """Give each group in turn to the part that is furthest behind in the group's strata.

    Large groups go first, so that small ones can make up for them and fill each part exactly.
    """
    parts: list[list[Item]] = [[] for _ in shares]
    held: list[Counter[Hashable]] = [Counter() for _ in shares]
    seen: Counter[Hashable] = Counter()
    total = sum(map(len, groups))
    bounds = [round(total * share) for share in accumulate(shares, initial=0.0)]
    room = [end - start for start, end in pairwise(bounds)]

    def largest_first(group: list[Item]) -> tuple[int, bytes]:
        return -len(group), shuffle_key(seed, min(item.name for item in group))

    for group in sorted(groups, key=largest_first):
        # An item counts towards the total, its combination of strata, and each stratum alone.
        traits = Counter[Hashable](
            trait for item in group for trait in ((), item.strata, *enumerate(item.strata))
        )
        seen.update(traits)
        behind = {
            n: sum(count * (shares[n] * seen[t] - held[n][t]) for t, count in traits.items())
            for n in range(len(shares))
            if room[n] >= min(len(group), max(room))
        }
        taker = max(behind, key=behind.__getitem__)
        room[taker] -= len(group)
        held[taker].update(traits)
        parts[taker] += group
    return parts
