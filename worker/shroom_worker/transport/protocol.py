"""The messages between the platform and the workers that score chunks.

A worker has only the broker. It gets a chunk's examples, which have no gold, and sends reports back
on the `cpu` queue, where a task of the platform applies them.
"""

from dataclasses import asdict, dataclass, replace
from typing import Any

from shroom_scoring.kinds.examples import Example
from shroom_worker.runs.choices import RunChoices

SCORE_CHUNK = "shroom.score_chunk"
"""The name of the task that scores a chunk. It takes an `Assignment`."""
REPORT = "shroom.report"
"""The name of the task that applies a worker's report.

It takes a run, a chunk, an attempt, one of the events below, and that event's data.
"""
PRESENT = "shroom.present"
"""The name of the task that records that a worker is alive. It takes its name and queue."""

STARTED, HEARTBEAT = "started", "heartbeat"
RESULT = "result"
REFUSED = "refused"
"""The event of a chunk that can't be scored until a person changes something."""
CRASHED = "crashed"

PRESENCE_SECONDS = 10
CHUNK_SECONDS = 3_600
"""The time limit of a chunk, which is long enough to download a model."""


@dataclass(frozen=True)
class Assignment:
    """Everything that a worker needs to score one chunk and report on it."""

    run: int
    chunk: int
    attempt: int
    heartbeat_seconds: float
    detectors: list[str]
    choices: RunChoices
    examples: list[Example]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Assignment":
        examples = [Example(**example) for example in data["examples"]]
        return replace(cls(**data), choices=RunChoices(**data["choices"]), examples=examples)
