"""The two constant baselines for spans, which mark everything or nothing."""

from collections.abc import Sequence
from typing import Any

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Context


class Mark(Detector):
    kinds = ("spans",)
    is_constant = True

    def __init__(self, name: str, method: str, *, everything: bool) -> None:
        self.name, self.method, self.everything = name, method, everything

    def lacks(self, example: Example) -> str:
        """Accept every example, since no text is read."""
        return ""

    def score(self, examples: Sequence[Example], context: Context) -> list[dict[str, Any]]:
        if self.everything:
            return [{"hard_labels": [[0, len(example.output)]]} for example in examples]
        return [{"hard_labels": []} for _ in examples]


DETECTORS = [
    Mark("mark-all", "Marks every character of every output.", everything=True),
    Mark("mark-none", "Marks nothing.", everything=False),
]
