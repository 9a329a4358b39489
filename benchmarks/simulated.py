"""Gold and systems of each kind, drawn from a population whose true scores can be measured."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from shroom_scoring.kinds.datapoints import Fields


def binary_gold(chance: Generator, items: int) -> list[Fields]:
    votes = chance.binomial(5, chance.beta(0.7, 0.9, items)).tolist()
    return [{"criteria": {"label": {"answer": count > 2, "share": count / 5}}} for count in votes]


def binary_system(chance: Generator, gold: Sequence[Fields], noise: float = 0.3) -> list[Any]:
    shares = [item["criteria"]["label"]["share"] for item in gold]
    guesses = np.array(shares) + chance.normal(0, noise, len(gold))
    return [{"label": [int(guess > 0.5), guess]} for guess in guesses.tolist()]


def grouped_binary(chance: Generator, groups: int, size: int) -> tuple[list[Fields], ...]:
    """Draw gold and two equally good systems, for consecutive groups of `size` outputs.

    A group shares its rate of hallucinations, and each system misjudges a group as a whole.
    """
    votes = chance.binomial(5, chance.beta(0.7, 0.9, groups).repeat(size))
    gold = [{"criteria": {"label": {"answer": n > 2, "share": n / 5}}} for n in votes.tolist()]
    systems = []
    for _ in range(2):
        errors = chance.normal(0, 0.25, groups).repeat(size) + chance.normal(0, 0.2, len(gold))
        systems.append([{"label": [int(p > 0.5), p]} for p in (votes / 5 + errors).tolist()])
    return gold, *systems


def words_gold(chance: Generator, items: int) -> list[Fields]:
    """Draw word labels in which hallucinations cluster in some datapoints, as real ones do."""
    gold = []
    for size, rate in zip(chance.integers(5, 25, items), chance.beta(1, 4, items), strict=True):
        marked, is_intrinsic = chance.random(size) < rate, chance.random(size) < 0.4
        types = {"intrinsic": marked & is_intrinsic, "extrinsic": marked & ~is_intrinsic}
        gold.append({name: labels.astype(int).tolist() for name, labels in types.items()})
    return gold


def words_system(chance: Generator, gold: Sequence[Fields], noise: float = 0.3) -> list[Any]:
    truths = [0.3 * np.add(item["intrinsic"], item["extrinsic"]) + 0.3 for item in gold]
    guesses = [t + chance.normal(chance.normal(0, 0.1), noise, len(t)) for t in truths]
    return [{"word_probs": guess.round(2).tolist()} for guess in guesses]


def _span(start: int, end: int, probability: float) -> Fields:
    return {"hard_labels": [[start, end]], "soft_labels": [[start, end, probability]]}


def spans_gold(chance: Generator, items: int) -> list[Fields]:
    starts, widths = chance.integers(0, 20, items).tolist(), chance.integers(1, 15, items).tolist()
    return [{**_span(s, s + w, 0.8), "length": 40} for s, w in zip(starts, widths, strict=True)]


def spans_system(chance: Generator, gold: Sequence[Fields], noise: float = 0.3) -> list[Any]:
    shifts = np.abs(chance.normal(0, 15 * noise, len(gold))).astype(int).clip(0, 6).tolist()
    spans = [item["hard_labels"][0] for item in gold]
    return [_span(a + shift, b + shift, 0.7) for (a, b), shift in zip(spans, shifts, strict=True)]


TASKS = {"binary": "shroom-2024", "words": "frank", "spans": "mu-shroom"}
"""The built-in task that scores each of the WORLDS."""
WORLDS: dict[str, tuple[Callable[..., list[Fields]], Callable[..., list[Any]]]] = {
    "binary": (binary_gold, binary_system),
    "words": (words_gold, words_system),
    "spans": (spans_gold, spans_system),
}
"""For each kind, the functions that draw its gold and a system's predictions for that gold."""
