"""Dividing labelled items into dev and test, and between two tracks."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from shroom_scoring.annotation.seeded import shuffle_key


@dataclass(frozen=True)
class Card:
    """An item as the dealer sees it."""

    name: str
    source: str
    strata: tuple[str, ...]
    """Its value for each thing that the parts should have in equal measure."""
    is_for_both: bool = True
    """Otherwise only the first track can take it."""


def dev_and_test(
    cards: Sequence[Card], dev_share: float, seed: object
) -> tuple[list[Card], list[Card]]:
    """Items with one source stay together."""
    by_source: dict[str, list[Card]] = {}
    for card in cards:
        by_source.setdefault(card.source, []).append(card)
    dev, test = _deal(list(by_source.values()), [dev_share, 1 - dev_share], (seed, "splits"))
    return dev, test


def two_tracks(
    cards: Sequence[Card], overlap: float, seed: object
) -> tuple[list[Card], list[Card]]:
    """As equal in size as they can be. `overlap` is the share of the second that both have."""
    bound = [card for card in cards if not card.is_for_both]
    free = [[card] for card in cards if card.is_for_both]
    second = min(len(cards) / (2 - overlap), len(free))
    sizes = [len(free) - second, (1 - overlap) * second, overlap * second]
    shares = [size / (len(free) or 1) for size in sizes]
    first_only, second_only, both = _deal(free, shares, (seed, "tracks"))
    return bound + first_only + both, second_only + both


def _deal(groups: list[list[Card]], shares: Sequence[float], seed: object) -> list[list[Card]]:
    """Each group in turn goes to the part that is furthest behind in the group's strata.

    Large groups go first, so that small ones can make up for them and fill each part exactly.
    """
    parts: list[list[Card]] = [[] for _ in shares]
    held: list[Counter[Hashable]] = [Counter() for _ in shares]
    dealt: Counter[Hashable] = Counter()
    total = sum(map(len, groups))
    room = [b - a for a, b in pairwise(round(total * s) for s in accumulate(shares, initial=0.0))]
    for group in sorted(groups, key=lambda g: (-len(g), shuffle_key(seed, min(c.name for c in g)))):
        traits = Counter[Hashable](
            trait for card in group for trait in ((), card.strata, *enumerate(card.strata))
        )
        dealt.update(traits)
        behind = {
            n: sum(count * (shares[n] * dealt[t] - held[n][t]) for t, count in traits.items())
            for n in range(len(shares))
            if room[n] >= min(len(group), max(room))
        }
        taker = max(behind, key=behind.__getitem__)
        room[taker] -= len(group)
        held[taker].update(traits)
        parts[taker] += group
    return parts
