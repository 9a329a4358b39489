"""Cutting a split into chunks and scoring one, in the same way offline and on a worker."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from shroom_scoring.files.cells import storable
from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import listing, refusal
from shroom_worker.detectors import builtin
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context, Machine
from shroom_worker.models.endpoint import is_served
from shroom_worker.models.faults import device_faults_named
from shroom_worker.runs.choices import RunChoices


@dataclass(frozen=True)
class ChunkResult:
    """The raw scores of one chunk, and how they were computed."""

    scores: dict[str, list[Any]]
    """Each detector's score for each example, by the detector's name."""
    fallbacks: dict[str, dict[str, int]]
    """How often each detector treated an example in each special way, by the detector's name."""
    model: str
    """The name and revision of each model that was used, or "" if none was."""
    device: str
    precision: str
    seconds: float


def group_by_forward_pass(detectors: Sequence[Detector]) -> list[list[Detector]]:
    """Group the detectors: those that read the forward pass together, and the others alone."""
    readers = [detector for detector in detectors if detector.reads]
    alone = [[detector] for detector in detectors if not detector.reads]
    return [*alone, readers] if readers else alone


def cut_into_chunks(
    detectors: Sequence[Detector], examples: Sequence[Example], choices: RunChoices
) -> list[list[int]]:
    """Return the examples' positions, in chunks that have one model and similar lengths."""
    by_model: dict[str, list[int]] = {}
    for position, example in enumerate(examples):
        by_model.setdefault(choices.model_for(detectors[0], example), []).append(position)
    if detectors[0].needs is Needs.CHECKPOINT and (unknown := by_model.get("")):
        tasks = listing(sorted({examples[position].task for position in unknown}))
        text = (
            f"{detectors[0].name} needs the checkpoint that made each output, and {len(unknown):,} "
            f"datapoints name none (tasks: {tasks}). Name one for them."
        )
        raise refusal("no-checkpoint", text, options=("model",))
    if detectors[0].needs is Needs.TRAINING and "" in by_model:
        text = f"{detectors[0].name} needs a model that `shroom baseline train` made. Name one."
        raise refusal("no-model", text, options=("model",))
    size = min(detector.chunk_size for detector in detectors)
    chunks = []
    for positions in by_model.values():
        positions.sort(key=lambda position: _length(examples[position]))
        chunks += [positions[start : start + size] for start in range(0, len(positions), size)]
    return chunks


def _length(example: Example) -> int:
    return len(example.reference) + len(example.output)


def needs_torch(detector: Detector, model: str) -> bool:
    """Whether a detector runs its model on this machine, and not on a server or none at all."""
    return detector.needs is not Needs.TEXTS and not is_served(model)


def score_chunk(
    detectors: Sequence[Detector],
    examples: Sequence[Example],
    choices: RunChoices,
    machine: Machine,
    *,
    cached: bool = False,
) -> ChunkResult:
    """Score examples that need the same model with one group from `group_by_forward_pass`.

    With `cached`, the scores of built-in models are kept on disk, and are used again.
    """
    start = time.perf_counter()
    first = detectors[0]
    model = choices.model_for(first, examples[0])
    hardware = machine.hardware if needs_torch(first, model) else None
    reads: frozenset[str] = frozenset()
    for detector in detectors:
        reads |= detector.reads_with(choices.options_for(detector))
    shared: dict[str, Any] = {}
    scores, fallbacks = {}, {}
    revisions: dict[str, str] = {}
    for detector in detectors:
        context = Context(model, choices.options_for(detector), machine, reads, shared)
        with device_faults_named():
            scores[detector.name] = _score(detector, examples, context, cached=cached)
        fallbacks[detector.name] = dict(context.fallbacks)
        revisions |= context.revisions
    used = [f"{name}@{revision}" if revision else name for name, revision in revisions.items()]
    return ChunkResult(
        scores,
        fallbacks,
        model="+".join(used) or model,
        device=hardware.name if hardware else "a server" if is_served(model) else "CPU",
        precision=hardware.precision if hardware else "",
        seconds=time.perf_counter() - start,
    )


def _score(
    detector: Detector, examples: Sequence[Example], context: Context, *, cached: bool
) -> list[Any]:
    """Return one detector's scores, with None for each example that it can't score."""
    lacks = [detector.lacks(example) for example in examples]
    context.fallbacks.update(Counter(f"No score: {lack}" for lack in lacks if lack))
    usable = [example for example, lack in zip(examples, lacks, strict=True) if not lack]
    if cached and usable and _is_worth_keeping(detector):
        from shroom_worker.runs.cache import scores_through_cache  # it loads SQLite

        given = scores_through_cache(
            detector, usable, context, partial(_plain_scores, detector, context)
        )
    else:
        given = _plain_scores(detector, context, usable)
    context.count("No score: the detector could give none", given.count(None))
    remaining = iter(given)
    return [None if lack else next(remaining) for lack in lacks]


def _is_worth_keeping(detector: Detector) -> bool:
    """Whether it is a built-in with a model. A plug-in may be edited and keep its version.

    A judge on a server also runs where the baselines' extra, with the cache's library, is missing.
    """
    is_built_in = type(detector).__module__.startswith(f"{builtin.__name__}.")
    return is_built_in and detector.needs is not Needs.TEXTS and bool(find_spec("diskcache"))


def _plain_scores(detector: Detector, context: Context, examples: Sequence[Example]) -> list[Any]:
    given = list(detector.score(examples, context)) if examples else []
    if len(given) != len(examples):
        text = f"{detector.name} gave {len(given)} scores for {len(examples)} examples."
        raise refusal("bad-detector", text)
    # A worker's scores travel as JSON. The same round trip here makes NumPy's values plain, and
    # turns NaN and infinity into None, so that offline runs get the same scores.
    return list(storable(json.loads(json.dumps(given, default=lambda value: value.tolist()))))
