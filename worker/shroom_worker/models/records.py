"""The settings of a training, as its model's folder records them. It needs no torch."""

from dataclasses import dataclass, fields
from typing import Any

from shroom_scoring.kinds.datapoints import text_digest

RECORD_FILE = "training.json"


@dataclass(frozen=True, kw_only=True)
class TrainingChoices:
    """What the person who trains a model can choose."""

    encoder: str
    """The model to fine-tune, or "" for the baseline's usual one."""
    denoiser: str
    """The model that makes `tagger`'s synthetic hallucinations, or "" for the usual one."""
    uses_labels: bool
    """Whether it learns from the data's own labels, instead of from synthetic hallucinations."""
    uses_reference: bool
    examples: int
    """How many sentences it learns from, or 0 for all that the data has."""
    epochs: int
    batch_size: int
    learning_rate: float
    tokens: int
    """The most tokens in one pass, for a sentence and its passage of the source together."""
    seed: int


@dataclass(frozen=True, kw_only=True)
class TrainingRecord(TrainingChoices):
    """Everything on which a trained model depends: its data, and choices with no default left."""

    baseline: str
    data: dict[str, str]
    """The hash of each split that it learns from, by the split's name."""
    sources: list[str]
    """The `source_digest` of each source that it learns from."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "TrainingRecord":
        return cls(**{field.name: data[field.name] for field in fields(cls)})


def source_digest(source: str) -> str:
    """Return a digest of a source that ignores its case and spacing."""
    return text_digest(source.casefold().split())
