"""Generating with dropout on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from shroom_scoring.kinds.examples import Example
from shroom_worker.models.batching import in_batches
from shroom_worker.models.languages import prepared_pair
from shroom_worker.models.runtime import Count
from shroom_worker.models.seq2seq import Seq2Seq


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
