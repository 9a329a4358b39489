"""The names and values under which binary data is stored. They are those of SHROOM 2024."""

from functools import lru_cache

from shroom_scoring.files.cells import to_bit
from shroom_scoring.files.table import plain_name
from shroom_scoring.kinds.datapoints import Fields

HALLUCINATION = "Hallucination"
NOT_HALLUCINATION = "Not Hallucination"
SHARE = "p(Hallucination)"

TEXTS = ("src", "tgt", "hyp")
FLAGS = ("fluent", "label_src", "label_tgt")
FURTHER = "criteria"
"""Where the gold has its criteria after the first, by name."""

TASKS = {
    "DM": "Definition modelling",
    "MT": "Machine translation",
    "PG": "Paraphrase generation",
    "TS": "Text simplification",
    "Sum": "Summarization",
}
REFERENCES = ("src", "tgt", "either")
_DEFAULT_REFERENCE = {"DM": "tgt", "TS": "src", "Sum": "src"}

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_LABELS = {"hallucination": True, "nothallucination": False, **_TRUTHS}


def label_word(is_hallucination: bool) -> str:
    return HALLUCINATION if is_hallucination else NOT_HALLUCINATION


def to_label(value: object) -> bool | None:
    """Read a label from its words in any case, 0/1 or true/false. True is a hallucination."""
    return _text_to_label(value) if isinstance(value, str) else to_bit(value)


@lru_cache(maxsize=64)
def _text_to_label(text: str) -> bool | None:
    return _LABELS.get(plain_name(text), to_bit(text))


def to_flag(value: object) -> bool | None:
    if isinstance(value, str):
        return _TRUTHS.get(plain_name(value), to_bit(value))
    return to_bit(value)


def majority(share: float) -> bool | None:
    """Whether more than half the votes are for a hallucination, or None for a tie."""
    return None if share == 0.5 else share > 0.5


def gold_from_votes(votes: list[bool]) -> Fields:
    """Return one criterion's gold, by the majority of untied votes."""
    share = sum(votes) / len(votes)
    words = [label_word(vote) for vote in votes]
    return {"labels": words, "label": label_word(bool(majority(share))), SHARE: share}


def agrees_with_votes(share: float, votes: list[bool]) -> bool:
    """Whether a share matches the votes, allowing for rounding to two decimals."""
    return abs(share - sum(votes) / len(votes)) < 0.00501


def reference(inputs: Fields) -> str:
    """Return the side to judge the output against: `src`, `tgt` or `either`.

    If only one side has text, it is that side.
    """
    sides = [side for side in ("src", "tgt") if inputs.get(side, "").strip()]
    if len(sides) == 1:
        return sides[0]
    return str(inputs.get("ref") or _DEFAULT_REFERENCE.get(inputs.get("task", ""), "either"))
