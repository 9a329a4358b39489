"""What a selection can be asked for."""

from dataclasses import dataclass

from shroom_scoring.kinds.base import Kind
from shroom_worker import Detector
from shroom_worker.detectors.registry import all_detectors, detector_named

ABSTRACTIVE = "most-abstractive"
ALIGNER = "lexical-1"
"""Its alignments say which words of a summary are copied from where."""


@dataclass(frozen=True, kw_only=True)
class Criteria:
    size: int
    seed: int = 1
    drops_duplicates: bool = True
    drop_by: str = "tng"
    """A detector, or empty."""
    drop_at: float | None = None
    """Its score from which on an output is dropped. None for the method's own."""
    balances: bool = True
    spread_by: str = ""
    """A detector, `ABSTRACTIVE`, or empty for a plain draw."""
    model: str = ""
    """For that detector, instead of its usual one."""

    @property
    def is_abstractive(self) -> bool:
        return self.spread_by == ABSTRACTIVE

    @property
    def scorer(self) -> str:
        return ALIGNER if self.is_abstractive else self.spread_by

    @property
    def threshold(self) -> float | None:
        return detector_named(self.drop_by).flag_at if self.drop_at is None else self.drop_at

    def __str__(self) -> str:
        """How the outputs were chosen, to follow the word "drawn"."""
        if self.is_abstractive:
            how = "from the summaries with the most separate copied passages or new words per word"
        else:
            how = f"evenly over the score of {self.spread_by}" if self.spread_by else "at random"
            how += ", with tasks and checkpoints balanced" if self.balances else ""
        dropped = ["duplicates"] if self.drops_duplicates else []
        if self.drop_by:
            at = "" if self.drop_at is None else f" at {self.drop_at:g}"
            dropped.append(f"what {self.drop_by} flags{at}")
        return how + (f", after dropping {' and '.join(dropped)}" if dropped else "")


def detectors_to_select_by(kind: Kind) -> dict[str, Detector]:
    """The kind's own, and those that give a whole output one score, which suits any kind."""
    suitable = {kind.name, *Detector.kinds}
    return {
        name: each
        for name, each in all_detectors().items()
        if suitable & set(each.kinds) and not (each.needs_fit or each.is_constant)
    }
