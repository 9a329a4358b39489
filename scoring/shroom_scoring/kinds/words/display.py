"""Words on pages, cut up for shading, and the groups of them that analysis scores apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.kinds.analysis import AGREEMENT, Analysis, Aspect, agreement_band
from shroom_scoring.kinds.baselines import Span
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.display import Display, shade
from shroom_scoring.kinds.words.labels import TYPES, labelled_words, shares

EXCERPT_PIECES = 200
"""The most words, and gaps between them, that a page of many datapoints shows of each."""


class WordDisplay(Display):
    templates = "words"
    unit = "words"

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        spans = labelled_words(inputs) or []
        article = inputs["article"]
        marks: list[Fields] = [{} for _ in spans]
        for index, mark in enumerate(marks):
            if gold:
                mark["gold"] = " and ".join(name for name in TYPES if gold[name][index])
            if prediction:
                probability = prediction["word_probs"][index]
                mark |= {"probability": probability, "shade": shade(probability)}
        places = (prediction or {}).get("aligned_to", [])
        copied = _merged([span for span in places if span and span[1] <= len(article)])
        for mark, span in zip(marks, places, strict=False):
            if span and (home := next((c for c in copied if c[0] <= span[0] < c[1]), None)):
                mark |= {"anchor": home[0], "aligned_to": article[span[0] : span[1]]}
        return inputs | {
            "has_gold": gold is not None,
            "has_prediction": prediction is not None,
            "has_alignment": bool(copied),
            "output": _pieces(inputs["candidate"], spans, marks),
            "source": _pieces(article, copied, [{"anchor": span[0]} for span in copied]),
        }

    def excerpt(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        """Cut a long summary to the words around the first that is labelled wrongly."""
        shown = self.present(inputs, gold, prediction)
        pieces = shown["output"]
        if len(pieces) <= EXCERPT_PIECES:
            return shown
        wrong = [bool(each.get("gold")) != (each.get("probability", 0) > 0.5) for each in pieces]
        start = max(wrong.index(any(wrong)) - EXCERPT_PIECES // 4, 0)
        end, gap = start + EXCERPT_PIECES, [{"text": " … "}]
        return shown | {"output": gap * (start > 0) + pieces[start:end] + gap * (end < len(pieces))}


@dataclass(frozen=True)
class WordAnalysis(Analysis):
    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        agreement = agreement_band(shares(gold)) if gold.get("votes") else ""
        return {"Checkpoint": inputs.get("model", ""), AGREEMENT: agreement}

    def aspects(self, gold: Sequence[Fields]) -> list[Aspect]:
        return [
            Aspect("Type", name.title(), f"{name}_", sum(any(item[name]) for item in gold))
            for name in TYPES
        ]


def _merged(spans: list[Span]) -> list[Span]:
    """Merge the spans of neighbouring words into passages."""
    merged: list[Span] = []
    for start, end in sorted(map(tuple, spans)):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _pieces(text: str, spans: Sequence[Span], marks: Sequence[Fields]) -> list[Fields]:
    """Cut the whole text into the marked spans and what lies between them."""
    pieces, position = [], 0
    for (start, end), mark in zip(spans, marks, strict=True):
        pieces += [
            {"text": text[position:start]},
            {"text": text[start:end], "marked": True, **mark},
        ]
        position = end
    return [piece for piece in [*pieces, {"text": text[position:]}] if piece["text"]]
