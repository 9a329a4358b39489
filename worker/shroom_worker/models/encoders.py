"""Making a loaded encoder quicker at inference, with the same results up to rounding."""

from typing import Any

import torch
from torch import Tensor, nn


def quicken(network: Any, *, first_token_only: bool = False) -> None:
    """Replace the slow parts of a network that will only be run, and never trained or saved.

    With `first_token_only`, the last layer may leave out the other tokens, as no classifier
    reads them.
    """
    config = network.config
    if config.model_type == "deberta-v2" and _is_like_version_3(config):
        encoder = network.base_model.encoder
        for layer in encoder.layer:
            layer.attention.self = RelativeAttention(layer.attention.self, encoder)
        if first_token_only:
            encoder.layer[-1].register_forward_pre_hook(_ask_for_first_token, with_kwargs=True)
    if network.device.type == "cpu" and _onednn_takes(network.dtype):
        for module in list(network.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Linear:
                    setattr(module, name, PackedLinear(child))


def _is_like_version_3(config: Any) -> bool:
    """Whether a DeBERTa attends as all of version 3 do, which `RelativeAttention` assumes."""
    return (
        getattr(config, "relative_attention", False)
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )


def _ask_for_first_token(
    layer: nn.Module, args: Any, kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    return args, kwargs | {"query_states": args[0][:, :1]}


def _onednn_takes(dtype: torch.dtype) -> bool:
    """Whether this is an x86 CPU on which oneDNN multiplies matrices of this precision."""
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_x86 and torch.backends.mkldnn.is_available()):
        return False
    return dtype == torch.float32 or bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


class PackedLinear(nn.Module):
    """A linear layer that oneDNN computes, from weights that are laid out for it once.

    torch would use MKL for fp32, which is less than half as fast on AMD's CPUs with AVX-512.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = torch.ops.mkldnn._reorder_linear_weight(linear.weight), linear.bias

    def forward(self, states: Tensor) -> Tensor:
        multiply = torch.ops.mkldnn._linear_pointwise
        result: Tensor = multiply(states, self.weight, self.bias, "none", [], "")
        return result


class RelativeAttention(nn.Module):
    """DeBERTa's self-attention, in which a score also depends on the two tokens' distance.

    transformers projects the vectors of all 512 distances again for every batch, and compares each
    token with all of them. Here they are projected once, and only those that occur are compared.
    """

    def __init__(self, original: Any, encoder: Any) -> None:
        super().__init__()
        self.heads = original.num_attention_heads
        self.scale = (3 * original.attention_head_size) ** -0.5
        self.query, self.key, self.value = (
            original.query_proj,
            original.key_proj,
            original.value_proj,
        )
        distances = encoder.get_rel_embedding()[None]
        self.distance_queries = self._by_head(self.query(distances))[:, 0] * self.scale
        self.distance_keys = self._by_head(self.key(distances))[:, 0] * self.scale

    def _by_head(self, states: Tensor) -> Tensor:
        """Turn (text, token, width) into (head, text, token, the head's part of the width)."""
        return states.view(*states.shape[:2], self.heads, -1).permute(2, 0, 1, 3).contiguous()

    def forward(
        self,
        states: Tensor,
        mask: Tensor,
        *_: Any,
        query_states: Tensor | None,
        relative_pos: Tensor,
        **__: Any,
    ) -> tuple[Tensor, None]:
        asking = states if query_states is None else query_states
        queries = self._by_head(self.query(asking))
        keys, values = self._by_head(self.key(states)), self._by_head(self.value(states))

        middle = self.distance_keys.shape[1] // 2
        reach = min(states.shape[1], middle)
        occurring = slice(middle - reach, middle + reach)
        distances = (relative_pos[0, : asking.shape[1]] + reach).clamp(0, 2 * reach - 1)
        scores = _products(queries, self.distance_keys[:, occurring], distances)
        scores += _products(keys, self.distance_queries[:, occurring], distances.T).mT
        scores.add_(queries @ keys.mT, alpha=self.scale)
        is_padding = mask[:, 0, :1] == 0
        weights = scores.masked_fill_(is_padding, -torch.inf).softmax(dim=-1)
        return (weights @ values).permute(1, 2, 0, 3).flatten(2), None


def _products(tokens: Tensor, vectors: Tensor, distances: Tensor) -> Tensor:
    """Return each token's product with the vector of its distance from each other token."""
    heads, texts = tokens.shape[:2]
    with_all = (tokens.flatten(1, 2) @ vectors.mT).view(heads, texts, -1, vectors.shape[1])
    return with_all.gather(-1, distances.expand(heads, texts, -1, -1))
