"""Attention weights of chosen layers, while the model itself runs on fused kernels.

`output_attentions` would slow every layer down and keep every head's matrix. Here hooks keep a few
layers' queries and keys, and the weights are worked out from those, one example at a time.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from shroom_scoring.problems import refusal


@dataclass(eq=False)
class Tap:
    """One attention module's queries and keys, during a pass."""

    query: Any
    key: Any
    heads: int
    scale: float
    biased_by: Any = None
    """T5's encoder adds a bias by relative position, which its first layer computes."""
    seen: dict[Any, Tensor] = field(default_factory=dict)

    def weights(self, row: int, queries: slice, keys: int) -> Tensor:
        """For one example of the batch, without its padding, averaged over heads."""
        q = self.seen[self.query][row, queries].float().unflatten(1, (self.heads, -1))
        k = self.seen[self.key][row, :keys].float().unflatten(1, (self.heads, -1))
        scores: Tensor = (q * self.scale).transpose(0, 1) @ k.permute(1, 2, 0)
        if self.biased_by is not None:
            scores += self.biased_by.compute_bias(keys, keys, device=scores.device)[0]
        return scores.softmax(dim=-1).mean(dim=0)


def cross_attention_taps(network: Any) -> list[Tap]:
    """One for each decoder layer."""
    decoder = network.get_decoder()
    if hasattr(decoder, "block"):
        return [_t5_tap(block.layer[1].EncDecAttention) for block in decoder.block]
    return _bart_taps(network, decoder, "encoder_attn")


def encoder_taps(network: Any) -> list[Tap]:
    """One for each encoder layer."""
    encoder = network.get_encoder()
    if hasattr(encoder, "block"):
        modules = [block.layer[0].SelfAttention for block in encoder.block]
        return [_t5_tap(m, m if m.has_relative_attention_bias else modules[0]) for m in modules]
    return _bart_taps(network, encoder, "self_attn")


def _t5_tap(module: Any, biased_by: Any = None) -> Tap:
    return Tap(module.q, module.k, module.n_heads, 1.0, biased_by)


def _bart_taps(network: Any, stack: Any, name: str) -> list[Tap]:
    try:
        modules = [getattr(layer, name) for layer in stack.layers]
        return [Tap(m.q_proj, m.k_proj, m.num_heads, m.scaling) for m in modules]
    except AttributeError:
        text = f"Attention can't be read from a model of the type {network.config.model_type}."
        raise refusal("wrong-model", text) from None


@contextmanager
def listening(taps: Sequence[Tap]) -> Iterator[None]:
    with ExitStack() as hooks:
        for tap in set(taps):
            hooks.callback(tap.seen.clear)
            for projection in (tap.query, tap.key):

                def keep(module: Any, _: Any, result: Tensor, tap: Tap = tap) -> None:
                    tap.seen[module] = result

                hooks.enter_context(projection.register_forward_hook(keep))
        yield


def mean_weights(taps: Sequence[Tap], row: int, queries: slice, keys: int) -> Tensor:
    return torch.stack([tap.weights(row, queries, keys) for tap in taps]).mean(dim=0)
