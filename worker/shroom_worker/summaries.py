"""Summarizing a text, and marking the summary's likely hallucinations with BART-GBP."""

from dataclasses import dataclass

from shroom_scoring.kinds.baselines import word_spans
from shroom_scoring.kinds.words.kind import RELEASE_CHECKPOINT
from shroom_scoring.problems import refusal
from shroom_worker.detectors.context import Context, Machine, require_torch
from shroom_worker.models.faults import device_faults_named


@dataclass(frozen=True, kw_only=True)
class Word:
    """A word of a summary, with its offsets in the summary's text."""

    text: str
    start: int
    end: int
    probability: float
    """How likely the word is to be hallucinated. It ranks words, and isn't calibrated."""
    aligned_to: tuple[int, int] | None
    """The span of the source that the word was copied from, or None."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A generated summary with its marked words."""

    text: str
    words: tuple[Word, ...]
    warnings: tuple[str, ...]


def summarize(
    text: str, *, model: str = RELEASE_CHECKPOINT, device: str = "auto", precision: str = "auto"
) -> Summary:
    """Summarize a text, and give each word of the summary a probability of hallucination.

    Scores are scaled by the paper's fixed ranges. An empty text, or a model that can't be used,
    raises `shroom_scoring.Refused`.
    """
    if not text.strip():
        raise refusal("empty", "There is no text to summarize.")
    context = Context(model, {}, Machine(device, precision))
    require_torch()
    from shroom_worker.detectors.gbp import score_words, to_probabilities
    from shroom_worker.models.generation import generate_and_trace
    from shroom_worker.models.seq2seq import Seq2Seq

    with device_faults_named():
        summary, trace = generate_and_trace(context.load(Seq2Seq), text)
    spans = word_spans(summary)
    raw = score_words(summary, spans, trace)
    probabilities = to_probabilities([raw], ("align", "entropy"), online=True)[0] or []
    words = []
    for (start, end), probability, source_span in zip(
        spans, probabilities, raw["aligned_to"], strict=True
    ):
        word = Word(
            text=summary[start:end],
            start=start,
            end=end,
            probability=probability,
            aligned_to=(source_span[0], source_span[1]) if source_span else None,
        )
        words.append(word)
    warnings = tuple(f"{fallback}." for fallback in trace.fallbacks)
    return Summary(text=summary, words=tuple(words), warnings=warnings)
