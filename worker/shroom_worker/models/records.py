"""What a trained model's folder says about its training. It needs no torch."""

from dataclasses import dataclass, fields
from typing import Any

from shroom_scoring.kinds.datapoints import text_digest

RECORD_FILE = "training.json"


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    """Everything on which a trained model depends."""

    baseline: str
    encoder: str
    denoiser: str
    """The model that made the synthetic hallucinations, or "" if none was used."""
    uses_labels: bool
    """Whether it learns from the data's own labels, instead of from synthetic hallucinations."""
    uses_reference: bool
    examples: int
    """How many sentences it learns from."""
    epochs: int
    batch_size: int
    learning_rate: float
    tokens: int
    """The most tokens in one pass, for a sentence and its passage of the source together."""
    seed: int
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
