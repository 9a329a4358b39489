"""Generating text with a checkpoint: samples with dropout on, and a summary with its trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from transformers.modeling_outputs import BaseModelOutput

from shroom_scoring.kinds.baselines import Example
from shroom_worker.models.batches import in_batches
from shroom_worker.models.forward_pass import trace_pairs
from shroom_worker.models.languages import prepared_pair
from shroom_worker.models.runtime import Count
from shroom_worker.models.seq2seq import Seq2Seq
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, Trace


def longest_sample(output_tokens: int) -> int:
    """Return the most tokens to generate for a sample.

    A sample that is far longer than the output is unlike it already, so it needn't be finished.
    """
    return 2 * output_tokens + 10


def dropout_samples(
    model: Seq2Seq, example: Example, size: int, seed: int, count: Count
) -> list[str]:
    """Generate `size` greedy outputs in one batch, which differ only by their dropout masks."""
    pair = prepared_pair(model, example)
    for fallback in pair.fallbacks:
        count(fallback)
    forced = [model.start_id, *pair.output.ids[: pair.output.first]]
    length = min(len(forced) + longest_sample(len(pair.output.ids)), model.longest)

    def run(batch: list[int]) -> list[str]:
        source = torch.tensor([pair.source.ids] * len(batch), device=model.hardware.device)
        generated = model.network.generate(
            input_ids=source,
            attention_mask=torch.ones_like(source),
            decoder_input_ids=torch.tensor([forced] * len(batch), device=source.device),
            max_length=length,
            num_beams=1,
            do_sample=False,
        )
        return list(
            model.tokenizer.batch_decode(generated[:, len(forced) :], skip_special_tokens=True)
        )

    with _dropout(model, seed):
        return in_batches(range(size), lambda _: len(pair), size * len(pair), run)


@contextmanager
def _dropout(model: Seq2Seq, seed: int) -> Iterator[None]:
    """Turn the model's dropout on, with a seed, while the block runs."""
    network = model.network
    for stack in (network.get_encoder(), network.get_decoder()):
        stack.layerdrop = 0.0  # training mode would otherwise skip whole layers too
    usual_attention = network.config._attn_implementation
    network.set_attn_implementation(model.hardware.attention_for_dropout or usual_attention)
    torch.manual_seed(seed)
    network.train()
    try:
        yield
    finally:
        network.eval()
        network.set_attn_implementation(usual_attention)


def generate_and_trace(model: Seq2Seq, text: str) -> tuple[str, Trace]:
    """Generate a summary of the text, and return it with the trace that BART-GBP reads.

    It uses the checkpoint's own settings for summaries, which for T5 include a prompt.
    """
    tasks = getattr(model.network.config, "task_specific_params", None) or {}
    settings = dict(tasks.get("summarization", {}))
    prompt = settings.pop("prefix", "")
    with torch.inference_mode():
        source = torch.tensor(
            [model.pair(prompt + text, "").source.ids], device=model.hardware.device
        )
        states = model.network.get_encoder()(input_ids=source).last_hidden_state
        generated = model.network.generate(
            encoder_outputs=BaseModelOutput(states),
            attention_mask=torch.ones_like(source),
            do_sample=False,
            **settings,
        )
    summary: str = model.tokenizer.decode(generated[0], skip_special_tokens=True).strip()
    pairs = [model.pair(prompt + text, summary)]
    reads = (ALIGNING_ATTENTION, ENTROPY)
    [trace] = trace_pairs(model, pairs, reads, encoder_outputs=BaseModelOutput(states))
    # The caller's offsets count from the start of the text, not of the prompt.
    spans = [[max(offset - len(prompt), 0) for offset in span] for span in trace.source.spans]
    return summary, replace(trace, source=replace(trace.source, spans=list(spans)))
