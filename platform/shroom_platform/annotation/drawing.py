"""The work of a selection: from a pool and its scores to the items to annotate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from shroom_platform.annotation.criteria import Criteria
from shroom_platform.annotation.exposure import published_outputs
from shroom_platform.annotation.models import Item, Selection
from shroom_platform.baselines.results import columns_of
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.datasets.store import inputs_of_version
from shroom_scoring.annotation import selection as rules
from shroom_scoring.annotation.releasing import whole_identity
from shroom_scoring.annotation.selection import BANDS, Candidate
from shroom_scoring.annotation.shuffling import shuffle_key
from shroom_scoring.kinds.binary.calibration import pool_score
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Example
from shroom_scoring.problems import refusal
from shroom_worker.detectors.registry import detector_named

SUMMARIZATION = "Sum"


@dataclass(frozen=True)
class _Output:
    """An output of a pool, or one sentence of it, that may become an item."""

    pool: SplitVersion
    pool_name: str
    pool_key: str
    key: str
    inputs: Fields
    example: Example
    score: Any

    @property
    def name(self) -> str:
        return f"{self.pool_name}/{self.key}"

    @property
    def cell(self) -> tuple[str, ...]:
        """The group within which outputs are balanced: their pool, task and checkpoint."""
        return self.pool_name, self.example.task, self.example.checkpoint


def draw(selection: Selection) -> tuple[list[Item], Fields]:
    """Return a selection's unsaved items, in the order to annotate them in, and a summary."""
    return _Draw(selection).result()


class _Draw:
    """One selection's draw. It counts the outputs that it drops, by the reason."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.project = selection, selection.project
        self.kind, self.criteria = self.project.kind, Criteria(**selection.choices)
        self.dropped: Counter[str] = Counter()
        self.bands: dict[str, int | None] = {}
        self.published: dict[bytes, str] = {}

    def result(self) -> tuple[list[Item], Fields]:
        pools = list(self.selection.pools.select_related("split__track"))
        if not self.criteria.keeps_published:
            self.published = published_outputs(self.project, [pool.split for pool in pools])
        outputs = [each for pool in pools for each in self._eligible(pool)]
        if self.criteria.is_abstractive:
            outputs = [part for each in outputs for part in self._sentences(each)]
        outputs.sort(key=lambda each: shuffle_key(self.criteria.seed, "order", each.name))
        if self.criteria.drops_duplicates:
            outputs = list(self._distinct(outputs))
        if not outputs:
            causes = " ".join(f"{why}: {count:,}." for why, count in self.dropped.items())
            if self.published:
                causes += " Import a new pool, or allow outputs that participants have."
            raise refusal("nothing-left", f"No output is left to select. {causes}")
        names = self._choose(outputs)
        chosen = [each for each in outputs if each.name in names]
        summary = {"pool": sum(pool.item_count for pool in pools), **self._summary(outputs, chosen)}
        return [self._item(each) for each in chosen], summary

    def _scores(self, detector: str, pool: SplitVersion) -> Sequence[Any]:
        """Return a detector's score for each output of a pool, or Nones if it didn't run."""
        for run in self.selection.runs.filter(chunks__version=pool).distinct():
            if run.detectors == [detector]:
                return columns_of(run, [detector], pool)[0].scores
        return [None] * pool.item_count

    def _eligible(self, pool: SplitVersion) -> Iterator[_Output]:
        """Yield the pool's outputs that may be selected, and count the others."""
        earlier = self.project.items.filter(pool__split=pool.split)
        taken, name = set(earlier.values_list("pool_key", flat=True)), str(pool.split)
        for item, suspicion, score in zip(
            inputs_of_version(pool, self.kind).items,
            self._scores(self.criteria.drop_by, pool),
            self._scores(self.criteria.scorer, pool),
            strict=True,
        ):
            example = self.kind.example(item.key, item.inputs)
            if item.key in taken:
                self.dropped["Selected before"] += 1
            elif self.published and (
                split := self.published.get(whole_identity(self.kind, item.inputs))
            ):
                self.dropped[f"Already published in {split}"] += 1
            elif self._is_flagged(suspicion):
                self.dropped[f"Flagged by {self.criteria.drop_by}"] += 1
            elif self.criteria.is_abstractive and (example.task != SUMMARIZATION or not score):
                self.dropped["Not a summary"] += 1
            else:
                yield _Output(pool, name, item.key, item.key, item.inputs, example, score)

    def _is_flagged(self, score: Any) -> bool:
        if (value := _as_number(score)) is None or (limit := self.criteria.threshold) is None:
            return False
        is_high = detector_named(self.criteria.drop_by).suspicious == "high"
        return value >= limit if is_high else value <= limit

    def _sentences(self, whole: _Output) -> Iterator[_Output]:
        """Yield a summary's sentences, each with its two measures of abstractiveness as score."""
        places = iter(whole.score["aligned_to"])
        parts = self.project.scheme.sentences(whole.inputs)
        for number, inputs in enumerate(parts):
            key = f"{whole.key}-{number}" if len(parts) > 1 else whole.key
            example = self.kind.example(key, inputs)
            words = [example.output[start:end] for start, end in example.words]
            score = rules.abstractiveness(words, list(islice(places, len(words))), example.source)
            yield replace(whole, key=key, inputs=inputs, example=example, score=score)

    def _distinct(self, outputs: list[_Output]) -> Iterator[_Output]:
        """Yield the outputs that aren't empty, and repeat no earlier output or item."""
        earlier = self.project.items.values_list("inputs", flat=True)
        seen = {rules.identity(self.kind.example("", inputs)) for inputs in earlier.iterator()}
        for each in outputs:
            if not each.example.words:
                self.dropped["Empty outputs"] += 1
            elif (identity := rules.identity(each.example)) in seen:
                self.dropped["Duplicates"] += 1
            else:
                seen.add(identity)
                yield each

    def _choose(self, outputs: list[_Output]) -> set[str]:
        """Return the names of the outputs to annotate."""
        size, seed = self.criteria.size, self.criteria.seed
        if self.criteria.is_abstractive:
            return set(rules.choose_abstractive({o.name: o.score for o in outputs}, size, seed))
        candidates = rules.with_bands(
            Candidate(
                each.name, each.cell if self.criteria.balances else (), _as_number(each.score)
            )
            for each in outputs
        )
        self.bands = {each.name: each.band for each in candidates if each.band is not None}
        return {each.name for each in rules.choose_evenly(candidates, size, seed)}

    def _summary(self, outputs: list[_Output], chosen: list[_Output]) -> Fields:
        """Count the eligible and the chosen outputs, in each cell and each band of scores."""
        eligible_cells = Counter(each.cell for each in outputs)
        chosen_cells = Counter(each.cell for each in chosen)
        eligible_bands = Counter(self.bands.get(each.name) for each in outputs)
        chosen_bands = Counter(self.bands.get(each.name) for each in chosen)
        cells = [[*cell, n, chosen_cells[cell]] for cell, n in sorted(eligible_cells.items())]
        bands = [[eligible_bands[band], chosen_bands[band]] for band in range(BANDS)]
        return {
            "dropped": sorted(self.dropped.items()),
            "selected": len(chosen),
            "cells": cells,
            "bands": bands if self.bands else [],
        }

    def _item(self, output: _Output) -> Item:
        return Item(
            project=self.project,
            selection=self.selection,
            pool=output.pool,
            pool_key=output.pool_key,
            key=output.key,
            inputs=output.inputs,
            size=self.kind.size(output.inputs),
            language=self.project.scheme.language(output.inputs),
        )


def _as_number(score: Any) -> float | None:
    """Return an output's score as one number, or None if it can't be made into one."""
    return None if isinstance(score, dict) and "word_probs" not in score else pool_score(score)
