"""A detector that finds the same output given for different sources."""

from collections.abc import Mapping, Sequence
from typing import Any

from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import WholeSplitDetector


class RepeatedTargets(WholeSplitDetector):
    name = "rt"
    method = (
        "The number of different sources in the split that have this very output. It finds stock "
        "phrases that ignore the source. From Guerreiro, Voita and Martins (2023)."
    )
    flag_at = 2
    chunk_size = 2_000

    def finish(
        self, examples: Sequence[Example], scores: Sequence[Any], options: Mapping[str, str]
    ) -> list[int | None]:
        sources: dict[str, set[str]] = {}
        for example in examples:
            sources.setdefault(example.output.strip(), set()).add(example.source.strip())
        return [
            None if score is None else len(sources[example.output.strip()])
            for example, score in zip(examples, scores, strict=True)
        ]


DETECTORS = [RepeatedTargets()]
