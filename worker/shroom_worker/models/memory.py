"""The models that stay in memory, and freeing it."""

import gc
from collections import OrderedDict

import torch

loaded: OrderedDict[tuple[object, ...], object] = OrderedDict()
"""The models in memory, from the least recently used to the most."""


def evict(keep: int) -> bool:
    """Drop all models but the `keep` most recently used, and return whether any was dropped."""
    surplus = list(loaded)[: max(len(loaded) - keep, 0)]
    for key in surplus:
        del loaded[key]
    if surplus:
        gc.collect()
        release_cached()
    return bool(surplus)


def release_cached() -> None:
    """Hand the GPU memory that torch has cached back to the device."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
