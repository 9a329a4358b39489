"""The folder of a model in training, from which an interrupted run goes on."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from shroom_scoring.problems import refusal
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.records import RECORD_FILE, TrainingRecord


class TrainingFolder:
    """A model's folder. Its work lies in `unfinished/`, until the record moves out of there."""

    def __init__(self, path: Path, record: TrainingRecord) -> None:
        self.path, self.record = path, record
        self._work = path / "unfinished"
        self.checkpoint = self._work / "checkpoint.pt"

    @property
    def is_finished(self) -> bool:
        return (self.path / RECORD_FILE).exists()

    def check(self) -> None:
        """Refuse a folder that holds anything but a run of this same training."""
        file = (self.path if self.is_finished else self._work) / RECORD_FILE
        if file.exists():
            earlier = json.loads(file.read_text())
            others = [
                name for name, value in asdict(self.record).items() if earlier.get(name) != value
            ]
            if others:
                text = f"It holds a training with other settings: {', '.join(others)}."
                raise refusal("other-training", text, file=str(self.path), options=("output",))
        elif self.path.exists() and (
            self.path.is_file() or set(self.path.iterdir()) - {self._work}
        ):
            text = "It exists already, and isn't an empty folder."
            raise refusal("unwritable", text, file=str(self.path), options=("output",))

    def begin(self) -> None:
        """Record which training the folder is for."""
        self._work.mkdir(parents=True, exist_ok=True)
        _write_whole(self._work / RECORD_FILE, json.dumps(asdict(self.record), indent=1))

    def block(self, number: int, make: Callable[[], list[LabelledClaim]]) -> list[LabelledClaim]:
        """Return a block of examples, making and keeping it unless an earlier run has."""
        file = self._work / f"examples-{number}.json"
        if not file.exists():
            made = make()
            self.begin()  # only now, so that a denoiser that can't be loaded leaves no trace
            _write_whole(file, json.dumps([asdict(each) for each in made]))
        rows = json.loads(file.read_text())
        return [LabelledClaim(Claim(**row["claim"]), row["labels"]) for row in rows]

    def end(self, outcome: dict[str, object]) -> None:
        """Record that the saved model is whole, and how it was trained, and remove the work."""
        _write_whole(self.path / RECORD_FILE, json.dumps(outcome | asdict(self.record), indent=1))
        shutil.rmtree(self._work)


def _write_whole(file: Path, text: str) -> None:
    """Write a file in such a way that an interruption can't leave half of it."""
    draft = file.with_suffix(".part")
    draft.write_text(text)
    draft.replace(file)
