"""Summarizing a text, and marking the summary's likely hallucinations with BART-GBP."""

from dataclasses import dataclass

from shroom_scoring.kinds.examples import word_spans
from shroom_scoring.kinds.words import RELEASE_CHECKPOINT
from shroom_scoring.problems import refusal
from shroom_worker.detectors.context import Context, Machine, require_torch


@dataclass(frozen=True, kw_only=True)
class Word:
    text: str
    start: int
    end: int
    probability: float
    """Of being hallucinated. It ranks words, and isn't calibrated."""
    aligned_to: tuple[int, int] | None
    """Where it was copied from in the source."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    text: str
    words: tuple[Word, ...]
    warnings: tuple[str, ...]


def summarize(
    text: str, *, model: str = RELEASE_CHECKPOINT, device: str = "auto", precision: str = "auto"
) -> Summary:
    """Scores are scaled by the paper's fixed ranges. Raises `shroom_scoring.Refused`."""
    if not text.strip():
        raise refusal("empty", "There is no text to summarize.")
    context = Context(model, {}, Machine(device, precision))
    require_torch()
    from shroom_worker.detectors.gbp.words import score_words, to_probabilities
    from shroom_worker.models.seq2seq import Seq2Seq
    from shroom_worker.models.summarizing import generate_and_trace

    summary, trace = generate_and_trace(context.load(Seq2Seq), text)
    spans = word_spans(summary)
    raw = score_words(summary, spans, trace)
    probabilities = to_probabilities([raw], ("align", "entropy"), online=True)[0] or []
    words = [
        Word(
            text=summary[start:end],
            start=start,
            end=end,
            probability=p,
            aligned_to=place and tuple(place),
        )
        for (start, end), p, place in zip(spans, probabilities, raw["aligned_to"], strict=True)
    ]
    return Summary(
        text=summary, words=tuple(words), warnings=tuple(f"{f}." for f in trace.fallbacks)
    )
