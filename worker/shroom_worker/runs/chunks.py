"""Cutting a split into chunks, and scoring one. The same offline and on a worker."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.files.cells import storable
from shroom_scoring.kinds.examples import Example
from shroom_scoring.problems import listing, refusal
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context, Machine
from shroom_worker.runs.choices import RunChoices


@dataclass(frozen=True)
class ChunkResult:
    scores: dict[str, list[Any]]
    """By detector, and so are the fallbacks."""
    fallbacks: dict[str, dict[str, int]]
    model: str
    """With its revision. Empty if there is none."""
    device: str
    precision: str
    seconds: float


def share_passes(detectors: Sequence[Detector]) -> list[list[Detector]]:
    """Those that read the checkpoint's forward pass run together, and the others alone."""
    readers = [detector for detector in detectors if detector.reads]
    alone = [[detector] for detector in detectors if not detector.reads]
    return [*alone, readers] if readers else alone


def cut_into_chunks(
    detectors: Sequence[Detector], examples: Sequence[Example], choices: RunChoices
) -> list[list[int]]:
    """Positions, in chunks of one model and similar lengths."""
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
    size = min(detector.chunk_size for detector in detectors)
    chunks = []
    for positions in by_model.values():
        positions.sort(key=lambda p: len(examples[p].reference) + len(examples[p].output))
        chunks += [positions[start : start + size] for start in range(0, len(positions), size)]
    return chunks


def score_chunk(
    detectors: Sequence[Detector],
    examples: Sequence[Example],
    choices: RunChoices,
    machine: Machine,
) -> ChunkResult:
    start = time.perf_counter()
    first = detectors[0]
    hardware = None if first.needs is Needs.TEXTS else machine.hardware
    model = choices.model_for(first, examples[0])
    reads = frozenset().union(*(_reads(detector, choices) for detector in detectors))
    shared: dict[str, Any] = {}
    scores, fallbacks, revision = {}, {}, ""
    for detector in detectors:
        context = Context(model, choices.options_for(detector), machine, reads, shared)
        scores[detector.name] = _score(detector, examples, context)
        fallbacks[detector.name] = dict(context.fallbacks)
        revision = revision or context.revision
    return ChunkResult(
        scores,
        fallbacks,
        model=f"{model}@{revision}" if revision else model,
        device=hardware.name if hardware else "CPU",
        precision=hardware.precision if hardware else "",
        seconds=time.perf_counter() - start,
    )


def _reads(detector: Detector, choices: RunChoices) -> frozenset[str]:
    return detector.reads_with(choices.options_for(detector))


def _score(detector: Detector, examples: Sequence[Example], context: Context) -> list[Any]:
    lacks = [detector.lacks(example) for example in examples]
    context.fallbacks.update(Counter(f"No score: {lack}" for lack in lacks if lack))
    usable = [example for example, lack in zip(examples, lacks, strict=True) if not lack]
    given = list(detector.score(usable, context)) if usable else []
    if len(given) != len(usable):
        text = f"{detector.name} gave {len(given)} scores for {len(usable)} examples."
        raise refusal("bad-detector", text)
    # Through JSON, as on a worker: NumPy's values become plain, and what isn't finite becomes None.
    given = storable(json.loads(json.dumps(given, default=lambda value: value.tolist())))
    context.count("No score: the detector could give none", given.count(None))
    remaining = iter(given)
    return [None if lack else next(remaining) for lack in lacks]
