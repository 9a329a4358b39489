"""One forward pass over given outputs, keeping just what detectors ask for."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

from shroom_scoring.kinds.examples import Example
from shroom_worker.models import traces
from shroom_worker.models.attention import (
    Tap,
    cross_attention_taps,
    encoder_taps,
    listening,
    mean_weights,
)
from shroom_worker.models.batching import in_batches
from shroom_worker.models.languages import prepared_pair
from shroom_worker.models.seq2seq import Pair, Seq2Seq, log_probs, step_logits
from shroom_worker.models.traces import Tokens, Trace


def trace_examples(
    model: Seq2Seq, examples: Sequence[Example], reads: Collection[str]
) -> list[Trace]:
    return trace_pairs(model, [prepared_pair(model, example) for example in examples], reads)


def trace_pairs(
    model: Seq2Seq, pairs: Sequence[Pair], reads: Collection[str], **computed: Any
) -> list[Trace]:
    """`computed` is passed to the model, for an encoder output that is known already."""
    taps = _taps(model.network, reads)

    def run(batch: list[Pair]) -> list[Trace]:
        with listening([tap for layers in taps.values() for tap in layers]):
            logits = model.network(**model.inputs(batch), **computed).logits
            return [trace(row, pair, logits[row]) for row, pair in enumerate(batch)]

    def trace(row: int, pair: Pair, logits: Tensor) -> Trace:
        width, steps = len(pair.source.ids), slice(pair.output.first, len(pair.output.ids))
        arrays = {
            name: mean_weights(
                layers, row, slice(width) if name == traces.SOURCE_ATTENTION else steps, width
            )
            for name, layers in taps.items()
        }
        if traces.LOG_PROBS in reads:
            arrays[traces.LOG_PROBS] = log_probs(logits, pair.output)
        if traces.ENTROPY in reads:
            arrays[traces.ENTROPY] = _entropy(model, logits, pair.output)
        on_cpu = {name: array.cpu().numpy() for name, array in arrays.items()}
        return Trace(pair.source, pair.output, on_cpu, pair.fallbacks)

    return in_batches(pairs, len, model.hardware.token_budget, run)


def aligning_layers(depth: int) -> list[int]:
    """Indices 9 and 10 of BART's 12 layers, and the same relative places at other depths."""
    return sorted({min(round((index + 1) * depth / 12), depth) - 1 for index in (9, 10)})


def _taps(network: Any, reads: Collection[str]) -> dict[str, list[Tap]]:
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
    """Of each step's choice, among the tokens that generation would have allowed there."""
    rules = model.network.generation_config
    sequence = [model.start_id, *output.ids]
    size = rules.no_repeat_ngram_size or 0
    followers: dict[tuple[int, ...], list[int]] = {}
    banned: list[tuple[int, int]] = []
    for length in range(1, len(sequence)):  # so many tokens stand before the one predicted
        barred = [model.tokenizer.eos_token_id] if length < (rules.min_length or 0) else []
        if 0 < size <= length + 1:
            earlier = followers.setdefault(tuple(sequence[length - size + 1 : length]), [])
            barred += earlier
            earlier.append(sequence[length])
        if length > output.first:
            banned += [(length - 1 - output.first, token) for token in barred]
    steps = step_logits(logits, output).clone()
    if banned:
        steps[tuple(torch.tensor(banned, device=steps.device).T)] = -1e9
    logs = steps.log_softmax(dim=1)
    return -(logs.exp() * logs).sum(dim=1)
