"""Fitting on labelled examples, so that no example is predicted from its own group's labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from shroom_scoring.kinds.analysis import Mask, Numbers
from shroom_scoring.kinds.baselines import Example, Scored
from shroom_scoring.kinds.datapoints import Fields, text_digest
from shroom_scoring.problems import refusal

FOLDS = 5


@dataclass(frozen=True)
class Sample:
    """Arrays with one entry for each example. Only examples to fit on have labels and shares."""

    values: Numbers
    tasks: NDArray[np.str_]
    labels: Mask
    shares: Numbers
    groups: NDArray[np.str_]
    """Each example's group, or "" if it is in none."""

    @classmethod
    def of(cls, scored: Scored, values: Numbers) -> "Sample":
        size = len(scored.examples)
        labels = [gold["answer"] for gold in scored.gold] or [False] * size
        shares = [gold["share"] for gold in scored.gold] or [np.nan] * size
        tasks = np.array([example.task for example in scored.examples])
        groups = np.array(scored.groups or [""] * size)
        return cls(values, tasks, np.array(labels), np.array(shares, dtype=float), groups)

    def __len__(self) -> int:
        return len(self.values)

    def where(self, mask: Mask) -> "Sample":
        return Sample(
            self.values[mask],
            self.tasks[mask],
            self.labels[mask],
            self.shares[mask],
            self.groups[mask],
        )


Learner = Callable[[Sample, Sample], Numbers]
"""A function that fits on its first sample and returns probabilities for its second."""


def cross_fit(
    target: Scored, fit: Scored, values: Callable[[Scored], Numbers], learner: Learner
) -> tuple[Numbers, list[str]]:
    """Return probabilities for `target`, and notes. Examples also in `fit` are cross-validated."""
    known, wanted = Sample.of(fit, values(fit)), Sample.of(target, values(target))
    folds = Folds.of(target, fit)
    probabilities = np.full(len(wanted), 0.5)
    for kept, held_out in folds.rounds():
        probabilities[held_out] = learner(known.where(kept), wanted.where(held_out))
    return probabilities, folds.notes()


@dataclass(frozen=True)
class Folds:
    """The fold of each example to fit on, and of each to predict, or -1 if it isn't fitted on."""

    known: NDArray[np.int64]
    wanted: NDArray[np.int64]

    @classmethod
    def of(cls, target: Scored, fit: Scored) -> "Folds":
        fold_of = {digest: family % FOLDS for digest, family in _families(fit).items()}
        return cls(
            np.array([fold_of[_digest(example)] for example in fit.examples]),
            np.array([fold_of.get(_digest(example), -1) for example in target.examples]),
        )

    def rounds(self) -> Iterator[tuple[Mask, Mask]]:
        """Yield which examples to fit on, and which to predict with that fit."""
        for fold in np.unique(self.wanted):
            if (kept := self.known != fold).any():
                yield kept, self.wanted == fold

    def notes(self) -> list[str]:
        """Return the note that says how many examples are cross-validated, if any are."""
        if shared := int((self.wanted >= 0).sum()):
            return [
                f"{shared:,} of the {len(self.wanted):,} datapoints are among those fitted on, "
                f"so they were predicted by {FOLDS}-fold cross-validation."
            ]
        return []


def check_enough(known: Sample) -> None:
    """Refuse a sample that is too small to choose a model on by cross-validation."""
    if len(known) < 2 * FOLDS:
        raise refusal("no-fit", f"{len(known)} labelled datapoints are too few to fit on.")


def squashed(shares: Numbers) -> Numbers:
    """Bring predicted shares between 0 and 1, without the ties that clipping would make."""
    return np.asarray(1 / (1 + np.exp(5 * (0.5 - shares))))


def _families(fit: Scored) -> dict[str, int]:
    """Number the examples by their digests, so that equal texts and whole groups share a number."""
    digests = [_digest(example) for example in fit.examples]
    family_of = {digest: {digest} for digest in digests}
    first_of: dict[str, str] = {}
    for digest, group in zip(digests, fit.groups, strict=False):
        family = family_of[first_of.setdefault(group, digest) if group else digest]
        if digest not in family:
            family |= family_of[digest]
            family_of |= dict.fromkeys(family_of[digest], family)
    numbers: dict[str, int] = {}
    following = count()
    for digest in sorted(family_of):
        if digest not in numbers:
            numbers |= dict.fromkeys(family_of[digest], next(following))
    return numbers


def _digest(example: Example) -> str:
    return text_digest([example.source, example.target, example.output])


def prediction_rows(
    probabilities: Numbers, scores: Sequence[float | None], labels: Mask | None = None
) -> list[Fields]:
    flags = probabilities > 0.5 if labels is None else labels
    return [
        {"answer": bool(flag), "probability": float(probability), "score": score}
        for flag, probability, score in zip(flags, probabilities, scores, strict=True)
    ]
