"""Drawing the items to annotate from a pool, by the organizer's options and a detector's scores."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from shroom_platform.annotation.models import Item, Project, Selection
from shroom_platform.baselines.results import columns_of
from shroom_platform.datasets.models import Item as StoredItem
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import inputs_of_version
from shroom_scoring.annotation import sampling
from shroom_scoring.annotation.releases import whole_identity
from shroom_scoring.annotation.sampling import BANDS, Candidate, shuffle_key
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.outputs.baselines import pool_score
from shroom_scoring.problems import refusal
from shroom_worker import Detector, Needs
from shroom_worker.detectors.registry import all_detectors, detector_named

ABSTRACTIVE = "most-abstractive"
ALIGNER = "lexical-1"
"""The detector whose alignments say which words of a summary are copied, and from where."""


@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    size: int
    seed: int = 1
    drops_duplicates: bool = True
    keeps_published: bool = False
    """Whether outputs may be drawn that participants could get in a split other than the pool."""
    drop_by: str = "tng"
    """The detector whose flagged outputs are dropped, or empty to drop none."""
    drop_at: float | None = None
    """The score at which that detector flags an output, or None for its own threshold."""
    balances: bool = True
    spread_by: str = ""
    """The detector over whose scores items are spread, `ABSTRACTIVE`, or empty for a plain draw."""
    model: str = ""
    """The model for the `spread_by` detector, or empty for its usual one."""

    @property
    def is_abstractive(self) -> bool:
        return self.spread_by == ABSTRACTIVE

    @property
    def scorer(self) -> str:
        """The name of the detector whose scores the draw needs, or empty for none."""
        return ALIGNER if self.is_abstractive else self.spread_by

    @property
    def threshold(self) -> float | None:
        """The score at which the `drop_by` detector flags an output, if there is one."""
        return detector_named(self.drop_by).flag_at if self.drop_at is None else self.drop_at

    def __str__(self) -> str:
        """Say how the outputs were chosen, in words that follow "drawn" in a sentence."""
        if self.is_abstractive:
            how = "from the summaries with the most separate copied passages or new words per word"
        else:
            how = f"evenly over the score of {self.spread_by}" if self.spread_by else "at random"
            if self.balances:
                how += ", with tasks and checkpoints balanced"
        dropped = ["duplicates"] if self.drops_duplicates else []
        if self.drop_by:
            at = "" if self.drop_at is None else f" at {self.drop_at:g}"
            dropped.append(f"what {self.drop_by} flags{at}")
        if dropped:
            how += f", after dropping {' and '.join(dropped)}"
        return how


def detectors_to_select_by(kind: Kind) -> dict[str, Detector]:
    """Return the detectors that can rank a pool's outputs, by name.

    They are the kind's own, and those that give a whole output one score, which suits any kind.
    """
    suitable = {kind.name, *Detector.kinds}
    return {
        name: each
        for name, each in all_detectors().items()
        if suitable & set(each.kinds)
        and not (each.needs_fit or each.is_constant or each.needs is Needs.TRAINING)
    }


def published_outputs(project: Project, apart_from: Collection[Split]) -> dict[bytes, str]:
    """Return the name of a released split that has or had each output, by `whole_identity`."""
    kind, published = project.kind, {}
    for split in Split.objects.of(project.competition):
        if split.is_released() and split not in apart_from:
            rows = StoredItem.objects.filter(version__split=split).values_list("inputs", flat=True)
            for inputs in rows.iterator():
                if kind.schema.output_field in inputs:  # a version may hold gold alone
                    published[whole_identity(kind, inputs)] = split.slug
    return published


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
        self.kind, self.options = self.project.kind, SelectionOptions(**selection.choices)
        self.dropped: Counter[str] = Counter()
        self.bands: dict[str, int | None] = {}
        self.published: dict[bytes, str] = {}

    def result(self) -> tuple[list[Item], Fields]:
        pools = list(self.selection.pools.select_related("split__track"))
        if not self.options.keeps_published:
            self.published = published_outputs(self.project, [pool.split for pool in pools])
        outputs = [each for pool in pools for each in self._eligible(pool)]
        if self.options.is_abstractive:
            outputs = [part for each in outputs for part in self._sentences(each)]
        outputs.sort(key=lambda each: shuffle_key(self.options.seed, "order", each.name))
        if self.options.drops_duplicates:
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
            self._scores(self.options.drop_by, pool),
            self._scores(self.options.scorer, pool),
            strict=True,
        ):
            example = self.kind.baselines.example(item.key, item.inputs)
            if item.key in taken:
                self.dropped["Selected before"] += 1
            elif self.published and (
                split := self.published.get(whole_identity(self.kind, item.inputs))
            ):
                self.dropped[f"Already published in {split}"] += 1
            elif self._is_flagged(suspicion):
                self.dropped[f"Flagged by {self.options.drop_by}"] += 1
            elif self.options.is_abstractive and (example.task != SUMMARIZATION or not score):
                self.dropped["Not a summary"] += 1
            else:
                yield _Output(pool, name, item.key, item.key, item.inputs, example, score)

    def _is_flagged(self, score: Any) -> bool:
        if (value := _as_number(score)) is None or (limit := self.options.threshold) is None:
            return False
        is_high = detector_named(self.options.drop_by).suspicious == "high"
        return value >= limit if is_high else value <= limit

    def _sentences(self, whole: _Output) -> Iterator[_Output]:
        """Yield a summary's sentences, each with its two measures of abstractiveness as score."""
        places = iter(whole.score["aligned_to"])
        parts = self.project.scheme.sentences(whole.inputs)
        for number, inputs in enumerate(parts):
            key = f"{whole.key}-{number}" if len(parts) > 1 else whole.key
            example = self.kind.baselines.example(key, inputs)
            words = [example.output[start:end] for start, end in example.words]
            score = sampling.abstractiveness(
                words, list(islice(places, len(words))), example.source
            )
            yield replace(whole, key=key, inputs=inputs, example=example, score=score)

    def _distinct(self, outputs: list[_Output]) -> Iterator[_Output]:
        """Yield the outputs that aren't empty, and repeat no earlier output or item."""
        earlier = self.project.items.values_list("inputs", flat=True)
        seen = {
            sampling.identity(self.kind.baselines.example("", inputs))
            for inputs in earlier.iterator()
        }
        for each in outputs:
            if not each.example.words:
                self.dropped["Empty outputs"] += 1
            elif (identity := sampling.identity(each.example)) in seen:
                self.dropped["Duplicates"] += 1
            else:
                seen.add(identity)
                yield each

    def _choose(self, outputs: list[_Output]) -> set[str]:
        """Return the names of the outputs to annotate."""
        size, seed = self.options.size, self.options.seed
        if self.options.is_abstractive:
            return set(sampling.choose_abstractive({o.name: o.score for o in outputs}, size, seed))
        candidates = sampling.with_bands(
            Candidate(each.name, each.cell if self.options.balances else (), _as_number(each.score))
            for each in outputs
        )
        self.bands = {each.name: each.band for each in candidates if each.band is not None}
        return {each.name for each in sampling.choose_evenly(candidates, size, seed)}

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
