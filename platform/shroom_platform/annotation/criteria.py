"""The criteria by which organizers select items from a pool."""

from dataclasses import dataclass

from shroom_scoring.kinds.base import Kind
from shroom_worker import Detector, Needs
from shroom_worker.detectors.registry import all_detectors, detector_named

ABSTRACTIVE = "most-abstractive"
ALIGNER = "lexical-1"
"""The detector whose alignments say which words of a summary are copied, and from where."""


@dataclass(frozen=True, kw_only=True)
class Criteria:
    size: int
    seed: int = 1
    drops_duplicates: bool = True
    keeps_published: bool = False
    """Whether outputs may be drawn that participants could get in a split other than the pool."""
    drop_by: str = "tng"
    """The detector whose flagged outputs are dropped, or empty to drop none."""
    drop_at: float | None = None
    """The score at which that detector flags an output, or None for its own threshold."""
    balances: bool = True
    spread_by: str = ""
    """The detector over whose scores items are spread, `ABSTRACTIVE`, or empty for a plain draw."""
    model: str = ""
    """The model for the `spread_by` detector, or empty for its usual one."""

    @property
    def is_abstractive(self) -> bool:
        return self.spread_by == ABSTRACTIVE

    @property
    def scorer(self) -> str:
        """The name of the detector whose scores the draw needs, or empty for none."""
        return ALIGNER if self.is_abstractive else self.spread_by

    @property
    def threshold(self) -> float | None:
        """The score at which the `drop_by` detector flags an output, if there is one."""
        return detector_named(self.drop_by).flag_at if self.drop_at is None else self.drop_at

    def __str__(self) -> str:
        """Say how the outputs were chosen, in words that follow "drawn" in a sentence."""
        if self.is_abstractive:
            how = "from the summaries with the most separate copied passages or new words per word"
        else:
            how = f"evenly over the score of {self.spread_by}" if self.spread_by else "at random"
            if self.balances:
                how += ", with tasks and checkpoints balanced"
        dropped = ["duplicates"] if self.drops_duplicates else []
        if self.drop_by:
            at = "" if self.drop_at is None else f" at {self.drop_at:g}"
            dropped.append(f"what {self.drop_by} flags{at}")
        if dropped:
            how += f", after dropping {' and '.join(dropped)}"
        return how


def detectors_to_select_by(kind: Kind) -> dict[str, Detector]:
    """Return the detectors that can rank a pool's outputs, by name.

    They are the kind's own, and those that give a whole output one score, which suits any kind.
    """
    suitable = {kind.name, *Detector.kinds}
    return {
        name: each
        for name, each in all_detectors().items()
        if suitable & set(each.kinds)
        and not (each.needs_fit or each.is_constant or each.needs is Needs.TRAINING)
    }
