"""One forward pass over given outputs, keeping just what detectors ask for."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

from shroom_scoring.kinds.examples import Example
from shroom_worker.models import traces
from shroom_worker.models.attention import (
    AttentionTap,
    cross_attention_taps,
    encoder_taps,
    mean_weights,
    recording,
)
from shroom_worker.models.batching import in_batches
from shroom_worker.models.languages import prepared_pair
from shroom_worker.models.seq2seq import Pair, Seq2Seq, log_probs, step_logits
from shroom_worker.models.traces import Tokens, Trace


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
