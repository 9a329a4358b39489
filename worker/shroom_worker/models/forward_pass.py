"""One forward pass over given outputs, which keeps only what the detectors ask for.

`output_attentions` would slow every layer down and keep every head's matrix. Here hooks keep a few
layers' queries and keys, and the weights are worked out from those, one example at a time.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import refusal
from shroom_worker.models import traces
from shroom_worker.models.batches import in_batches
from shroom_worker.models.languages import prepared_pair
from shroom_worker.models.seq2seq import Pair, Seq2Seq, log_probs, step_logits
from shroom_worker.models.traces import Tokens, Trace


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


def trace_examples(
    model: Seq2Seq, examples: Sequence[Example], reads: Collection[str]
) -> list[Trace]:
    """Return each example's trace, with the arrays that `reads` names."""
    return trace_pairs(model, [prepared_pair(model, example) for example in examples], reads)


def trace_pairs(
    model: Seq2Seq, pairs: Sequence[Pair], reads: Collection[str], **computed: Any
) -> list[Trace]:
    """Return each tokenized pair's trace, with the arrays that `reads` names.

    `computed` is passed on to the model, for an encoder output that is known already.
    """
    taps = _taps(model.network, reads)

    def run(batch: list[Pair]) -> list[Trace]:
        with recording([tap for layers in taps.values() for tap in layers]):
            logits = model.network(**model.inputs(batch), **computed).logits
            return [trace(row, pair, logits[row]) for row, pair in enumerate(batch)]

    def trace(row: int, pair: Pair, logits: Tensor) -> Trace:
        width = len(pair.source.ids)
        steps = slice(pair.output.first, len(pair.output.ids))
        arrays = {}
        for name, layers in taps.items():
            queries = slice(width) if name == traces.SOURCE_ATTENTION else steps
            arrays[name] = mean_weights(layers, row, queries, width)
        if traces.LOG_PROBS in reads:
            arrays[traces.LOG_PROBS] = log_probs(logits, pair.output)
        if traces.ENTROPY in reads:
            arrays[traces.ENTROPY] = _entropy(model, logits, pair.output)
        on_cpu = {name: array.cpu().numpy() for name, array in arrays.items()}
        return Trace(pair.source, pair.output, on_cpu, pair.fallbacks)

    return in_batches(pairs, len, model.hardware.token_budget, run)


def aligning_layers(depth: int) -> list[int]:
    """Return the layers that align best: 9 and 10 of BART's 12, scaled to other depths."""
    return sorted({min(round((index + 1) * depth / 12), depth) - 1 for index in (9, 10)})


def _taps(network: Any, reads: Collection[str]) -> dict[str, list[AttentionTap]]:
    """Return the layers to tap for each attention array that `reads` names."""
    taps = {}
    if traces.LAST_ATTENTION in reads:
        taps[traces.LAST_ATTENTION] = cross_attention_taps(network)[-1:]
    for name, find in (
        (traces.ALIGNING_ATTENTION, cross_attention_taps),
        (traces.SOURCE_ATTENTION, encoder_taps),
    ):
        if name in reads:
            layers = find(network)
            taps[name] = [layers[index] for index in aligning_layers(len(layers))]
    return taps


def _entropy(model: Seq2Seq, logits: Tensor, output: Tokens) -> Tensor:
    """Return the entropy at each step, over the tokens that generation would have allowed there."""
    steps = step_logits(logits, output).clone()
    if banned := _banned_tokens(model, output):
        step_numbers, tokens = torch.tensor(banned, device=steps.device).T
        steps[step_numbers, tokens] = -1e9
    logs = steps.log_softmax(dim=1)
    return -(logs.exp() * logs).sum(dim=1)


def _banned_tokens(model: Seq2Seq, output: Tokens) -> list[tuple[int, int]]:
    """Return each step and token that the minimum length or the ban on repeats rules out."""
    rules = model.network.generation_config
    sequence = [model.start_id, *output.ids]
    ngram_size = rules.no_repeat_ngram_size or 0
    followers: dict[tuple[int, ...], list[int]] = {}
    banned: list[tuple[int, int]] = []
    for position in range(1, len(sequence)):
        tokens = []
        if position < (rules.min_length or 0):
            tokens.append(model.tokenizer.eos_token_id)
        if 0 < ngram_size <= position + 1:
            prefix = tuple(sequence[position - ngram_size + 1 : position])
            seen_after_prefix = followers.setdefault(prefix, [])
            tokens += seen_after_prefix
            seen_after_prefix.append(sequence[position])
        step = position - 1 - output.first
        if step >= 0:
            banned += [(step, token) for token in tokens]
    return banned
