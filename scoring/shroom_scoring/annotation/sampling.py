"""Choosing which outputs of a pool to annotate.

Its orders depend on a seed and on names alone, so they are the same on any machine.
"""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shroom_scoring.kinds.baselines import Example, Span


def shuffle_key(*parts: object) -> bytes:
    """Return a pseudo-random sort key, made from a seed and the name of the thing to sort."""
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=12).digest()


BANDS = 10
"""The number of equally wide bands that the range of scores is cut into."""
_OUTLIERS = 0.01
"""The share of scores at each end that is ignored when finding the range."""


@dataclass(frozen=True)
class Candidate:
    name: str
    """A name that is unique in the pool."""
    cell: tuple[str, ...] = ()
    """Its values for the fields that the selection balances, the outermost first."""
    score: float | None = None
    band: int | None = None


def plain_text(text: str) -> str:
    """Normalize a text's case, spacing and Unicode form, for comparing it with others."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def source_of(example: Example) -> str:
    return plain_text(example.source) or plain_text(example.reference)


def identity(example: Example) -> bytes:
    """Return a key that is equal for datapoints with the same source and judged output."""
    judged = " ".join(example.output[start:end] for start, end in example.words)
    return shuffle_key(source_of(example), plain_text(judged))


def with_bands(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Assign each candidate the band of its score.

    Each cell has its own bands, as a score means something different for each task.
    """
    cells: dict[tuple[str, ...], list[Candidate]] = {}
    for each in candidates:
        cells.setdefault(each.cell, []).append(each)
    banded = []
    for members in cells.values():
        scores = [each.score for each in members if each.score is not None] or [0.0]
        low, high = np.quantile(scores, [_OUTLIERS, 1 - _OUTLIERS]).tolist()
        if low == high:
            low, high = min(scores), max(scores)
        for each in members:
            band: int | None = None
            if each.score is not None:
                place = (each.score - low) / ((high - low) or 1)
                band = min(max(int(place * BANDS), 0), BANDS - 1)
            banded.append(replace(each, band=band))
    return banded


def choose_evenly(candidates: Sequence[Candidate], size: int, seed: int) -> list[Candidate]:
    """Choose equally many candidates from each cell, and within a cell from each band.

    The others make up for a cell or band that is too small. Candidates without a score come last.
    """
    return _share_out(
        sorted(candidates, key=lambda each: shuffle_key(seed, each.name)), size, seed, 0
    )


def _share_out(members: list[Candidate], size: int, seed: int, depth: int) -> list[Candidate]:
    if size >= len(members) or not size:
        return members[:size]
    at_bands = depth == len(members[0].cell)
    groups: dict[object, list[Candidate]] = {}
    for each in members:
        groups.setdefault(each.band if at_bands else each.cell[depth], []).append(each)
    unscored = groups.pop(None, [])
    above = members[0].cell[:depth]
    order = sorted(groups, key=lambda name: shuffle_key(seed, above, name))
    quotas = _even_quotas([len(groups[name]) for name in order], size)
    chosen = []
    for name, quota in zip(order, quotas, strict=True):
        group = groups[name]
        chosen += group[:quota] if at_bands else _share_out(group, quota, seed, depth + 1)
    return chosen + unscored[: size - len(chosen)]


def _even_quotas(stocks: Sequence[int], size: int) -> list[int]:
    """Divide `size` as equally as the stocks allow. The earliest stocks get the remainder."""
    quotas = [0] * len(stocks)
    while size and (unspent := [n for n, stock in enumerate(stocks) if quotas[n] < stock]):
        step = max(size // len(unspent), 1)
        for n in unspent:
            taken = min(step, stocks[n] - quotas[n], size)
            quotas[n] += taken
            size -= taken
    return quotas


def abstractiveness(
    words: Sequence[str], aligned_to: Sequence[Span | None], source: str
) -> tuple[float, float]:
    """Return the numbers of copied passages and of new words, each divided by the word count."""
    passages = new = 0
    before: Span | None = None
    for word, span in zip(words, aligned_to, strict=True):
        if span is None:
            if any(map(str.isalnum, word)):
                new += 1
        elif before is None or not source[before[1] : span[0]].isspace():
            passages += 1
        before = span
    return passages / (len(words) or 1), new / (len(words) or 1)


def choose_abstractive(measures: dict[str, tuple[float, float]], size: int, seed: int) -> list[str]:
    """Choose half by copied passages and half by new words, as TLHD-CNNDM did, without repeats."""
    shuffled = sorted(measures, key=lambda name: shuffle_key(seed, name))
    by_passages = iter(sorted(shuffled, key=lambda name: -measures[name][0]))
    by_new_words = iter(sorted(shuffled, key=lambda name: -measures[name][1]))
    chosen: dict[str, None] = {}
    for turn in range(min(size, len(measures))):
        ranking = by_new_words if turn % 2 else by_passages
        chosen[next(name for name in ranking if name not in chosen)] = None
    return list(chosen)
