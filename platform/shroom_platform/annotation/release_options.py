"""What an organizer chooses for a release."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from shroom_platform.annotation.votes import Tally
from shroom_scoring.annotation.releases import DEV, TEST, TRAIN
from shroom_scoring.kinds.schemes import Scheme

NAME_OPTIONS = {TRAIN: "train_name", DEV: "dev_name", TEST: "test_name"}
"""The field of `ReleaseOptions` that names each split, by the split's usual name."""
SPLITTING_OPTIONS = (
    *("dev_percent", "overlap_percent", "seed", "keeps_disfluent"),
    *NAME_OPTIONS.values(),
)
"""The fields of `ReleaseOptions` that decide which item goes into which split."""


@dataclass(frozen=True, kw_only=True)
class ReleaseOptions:
    keeps_splits: bool = False
    """Whether to update only the gold, and keep the last release's `SPLITTING_OPTIONS`."""
    undoes_corrections: bool = False
    """Whether the votes win over gold that was imported after an earlier release."""
    train_name: str = TRAIN
    dev_name: str = DEV
    test_name: str = TEST
    dev_percent: int = 25
    overlap_percent: int = 0
    seed: int = 1
    keeps_disfluent: bool = False
    opens_test: bool = False
    licence: str = "cc-by-4.0"
    licence_text: str = ""
    credit: str = ""
    about: str = ""
    shows_guidelines: bool = True

    @property
    def names(self) -> dict[str, str]:
        """The name that each split gets, by its usual name."""
        return {usual: getattr(self, field) for usual, field in NAME_OPTIONS.items()}

    def with_names(self, names: Mapping[str, str]) -> "ReleaseOptions":
        """Return the options with other names for some splits, given by their usual names."""
        fields: dict[str, Any] = {NAME_OPTIONS[usual]: name for usual, name in names.items()}
        return replace(self, **fields)

    def takes(self, tally: Tally, scheme: Scheme) -> bool:
        """Whether an item goes into the dev or test split, when the items are divided."""
        gold = tally.output.gold
        if gold is None or not tally.is_finished:
            return False
        return self.keeps_disfluent or scheme.is_fluent(gold)
