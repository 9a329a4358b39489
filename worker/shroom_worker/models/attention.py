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
class AttentionTap:
    """One attention module's query and key projections, and their outputs during a pass."""

    query: Any
    key: Any
    heads: int
    scale: float
    biased_by: Any = None
    """The layer that computes the bias by relative position that T5's encoder adds, if any."""
    seen: dict[Any, Tensor] = field(default_factory=dict)
    """The output of each of the two projections, while `recording` is active."""

    def weights(self, row: int, queries: slice, keys: int) -> Tensor:
        """Return one example's attention weights, without padding and averaged over heads."""
        q = self.seen[self.query][row, queries].float().unflatten(1, (self.heads, -1))
        k = self.seen[self.key][row, :keys].float().unflatten(1, (self.heads, -1))
        scores: Tensor = (q * self.scale).transpose(0, 1) @ k.permute(1, 2, 0)
        if self.biased_by is not None:
            scores += self.biased_by.compute_bias(keys, keys, device=scores.device)[0]
        return scores.softmax(dim=-1).mean(dim=0)


def cross_attention_taps(network: Any) -> list[AttentionTap]:
    """Return a tap on the cross-attention of each decoder layer."""
    decoder = network.get_decoder()
    if hasattr(decoder, "block"):
        return [_t5_tap(block.layer[1].EncDecAttention) for block in decoder.block]
    return _bart_taps(network, decoder, "encoder_attn")


def encoder_taps(network: Any) -> list[AttentionTap]:
    """Return a tap on the self-attention of each encoder layer."""
    encoder = network.get_encoder()
    if hasattr(encoder, "block"):
        modules = [block.layer[0].SelfAttention for block in encoder.block]
        # A layer that has no position bias of its own shares the first layer's.
        return [
            _t5_tap(module, module if module.has_relative_attention_bias else modules[0])
            for module in modules
        ]
    return _bart_taps(network, encoder, "self_attn")


def _t5_tap(module: Any, biased_by: Any = None) -> AttentionTap:
    return AttentionTap(module.q, module.k, module.n_heads, 1.0, biased_by)


def _bart_taps(network: Any, stack: Any, name: str) -> list[AttentionTap]:
    try:
        modules = [getattr(layer, name) for layer in stack.layers]
        return [AttentionTap(m.q_proj, m.k_proj, m.num_heads, m.scaling) for m in modules]
    except AttributeError:
        text = f"Attention can't be read from a model of the type {network.config.model_type}."
        raise refusal("wrong-model", text) from None


@contextmanager
def recording(taps: Sequence[AttentionTap]) -> Iterator[None]:
    """Keep the taps' queries and keys from any forward pass that runs inside the block."""
    with ExitStack() as hooks:
        for tap in set(taps):
            hooks.callback(tap.seen.clear)
            for projection in (tap.query, tap.key):

                def keep(module: Any, _: Any, result: Tensor, tap: AttentionTap = tap) -> None:
                    tap.seen[module] = result

                hooks.enter_context(projection.register_forward_hook(keep))
        yield


def mean_weights(taps: Sequence[AttentionTap], row: int, queries: slice, keys: int) -> Tensor:
    """Return one example's attention weights, averaged over the tapped layers."""
    return torch.stack([tap.weights(row, queries, keys) for tap in taps]).mean(dim=0)
