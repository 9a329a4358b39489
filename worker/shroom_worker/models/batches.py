"""Batches of similar lengths under a token budget, which shrink when memory runs out."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from shroom_worker.models import runtime
from shroom_worker.models.faults import PassingFault, is_out_of_memory

T = TypeVar("T")
R = TypeVar("R")

MOST_PADDING = 1.3
"""About how many times as long as its shortest item a batch's longest item may be."""


def in_batches(
    items: Sequence[T],
    length: Callable[[T], int],
    budget: int,
    run: Callable[[list[T]], Sequence[R]],
) -> list[R]:
    """Call `run` on batches of items of similar length, and return its results in the items' order.

    `budget` is the most tokens in a batch, padding included. A batch that runs out of memory is
    halved and tried again. For a single item, the other models in memory make room.
    """
    lengths = [max(length(item), 1) for item in items]
    order = sorted(range(len(items)), key=lengths.__getitem__, reverse=True)
    results: dict[int, R] = {}
    while len(results) < len(items):
        start = len(results)
        longest = lengths[order[start]]
        batch = order[start : start + max(budget // longest, 1)]
        batch = [index for index in batch if lengths[index] * MOST_PADDING + 4 >= longest]
        try:
            with torch.inference_mode():
                results.update(zip(batch, run([items[index] for index in batch]), strict=True))
            continue
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        # This is outside the handler, where the exception no longer holds the batch's tensors.
        if len(batch) == 1 and not runtime.evict(keep=1):
            text = f"Out of memory on a single example of {longest} tokens. Use a larger device."
            raise PassingFault("out-of-memory", text)
        budget = max(len(batch) // 2, 1) * longest
        runtime.release_cached()
    return [results[index] for index in range(len(items))]


def padded(
    rows: Sequence[Sequence[int]], filler: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return the rows as one tensor, padded on the right, and the mask of the real tokens."""
    width = max(map(len, rows))
    filled = [list(row) + [filler] * (width - len(row)) for row in rows]
    ids = torch.tensor(filled, device=device)
    lengths = torch.tensor([len(row) for row in rows], device=device)
    return ids, (torch.arange(width, device=device) < lengths[:, None]).long()


def padded_inputs(batch: Sequence[Any], tokenizer: Any, device: torch.device) -> dict[str, Tensor]:
    """Return what a tokenizer made of several texts as the padded inputs of its network."""
    inputs = {}
    for name in tokenizer.model_input_names:
        filler = tokenizer.pad_token_id if name == "input_ids" else 0
        inputs[name], _ = padded([each[name] for each in batch], filler, device)
    return inputs
