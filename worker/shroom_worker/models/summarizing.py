"""Generating a summary, and tracing it without encoding the source again."""

from dataclasses import replace

import torch
from transformers.modeling_outputs import BaseModelOutput

from shroom_worker.models.seq2seq import Seq2Seq
from shroom_worker.models.traces import ALIGNING_ATTENTION, ENTROPY, Trace
from shroom_worker.models.tracing import trace_pairs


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
