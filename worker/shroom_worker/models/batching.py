"""Batches of similar lengths under a token budget, which shrink when memory runs out."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from shroom_scoring.problems import refusal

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
    halved and tried again.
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
            if not _is_out_of_memory(error):
                raise
        # This is outside the handler, where the exception no longer holds the batch's tensors.
        if len(batch) == 1:
            text = f"Out of memory on a single example of {longest} tokens. Use a larger device."
            raise refusal("out-of-memory", text)
        budget = len(batch) // 2 * longest
        release_memory()
    return [results[index] for index in range(len(items))]


def _is_out_of_memory(error: Exception) -> bool:
    words = str(error).lower()
    by_type = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return by_type or "out of memory" in words or "can't allocate memory" in words


def release_memory() -> None:
    """Hand the GPU memory that torch has cached back to the device."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()


def padded(
    rows: Sequence[Sequence[int]], filler: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Return the rows as one tensor, padded on the right, and the mask of the real tokens."""
    width = max(map(len, rows))
    filled = [list(row) + [filler] * (width - len(row)) for row in rows]
    ids = torch.tensor(filled, device=device)
    lengths = torch.tensor([len(row) for row in rows], device=device)
    return ids, (torch.arange(width, device=device) < lengths[:, None]).long()
