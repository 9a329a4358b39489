"""Training a baseline, from datasets to a folder that works as its model.

An interrupted run goes on from what the folder holds.
"""

import json
import math
import random
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from shroom_scoring.datasets.files import Tracker, untracked
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.sentences import TrainedDetector
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.faults import device_faults_named
from shroom_worker.models.records import RECORD_FILE, TrainingChoices, TrainingRecord, source_digest
from shroom_worker.runs.offline import NamedSplit
from shroom_worker.runs.outcomes import examples_of
from shroom_worker.training.examples import faithful_claims, labelled_claims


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


__all__ = ["TrainingChoices", "train_baseline"]

USUAL_MODELS = {"dae": "FacebookAI/roberta-base", "tagger": "FacebookAI/xlm-roberta-base"}
BLOCK_SIZE = 256
"""How many synthetic examples are made and kept at a time."""
REFERENCE_DROPOUT = 0.5


def train_baseline(
    detector: Detector,
    splits: Sequence[NamedSplit],
    excluded: Sequence[NamedSplit],
    output: Path,
    choices: TrainingChoices,
    machine: Machine,
    tracker: Tracker = untracked,
) -> TrainingRecord:
    """Train a model into `output`, on the sources of `splits` that no `excluded` split has.

    It goes on where the same call was interrupted, and does nothing if that call has finished.
    """
    if not isinstance(detector, TrainedDetector):
        text = f"{detector.name} isn't trained. Those that are: {', '.join(USUAL_MODELS)}."
        raise refusal("no-training", text)
    if detector.name == "dae" and (
        choices.uses_labels or choices.uses_reference or choices.denoiser
    ):
        raise refusal("bad-option", "Only tagger takes --labels, --reference or --denoiser.")
    material = _material(detector, splits, excluded, choices)
    folder = TrainingFolder(output, _record(detector, splits, material, choices))
    folder.check()
    if not folder.is_finished:
        try:
            with device_faults_named():
                _train(detector, material, folder, machine, tracker)
        except OSError as error:
            text = f"It can't be written: {error.strerror}."
            raise refusal("unwritable", text, file=str(output)) from error
    return folder.record


def _material(
    detector: Detector,
    splits: Sequence[NamedSplit],
    excluded: Sequence[NamedSplit],
    choices: TrainingChoices,
) -> list[LabelledClaim]:
    """Return a seeded sample of the sentences to learn from. Faithful ones have no labels yet."""
    found: list[LabelledClaim] = []
    for name, dataset in splits:
        if not choices.uses_labels:
            found += [LabelledClaim(claim, []) for claim in faithful_claims(examples_of(dataset))]
        elif dataset.kind.name in detector.kinds:
            found += labelled_claims(dataset)
        else:
            raise refusal("wrong-kind", "It has no labels for words or spans.", file=name)
    barred = {source_digest(e.reference) for _, split in excluded for e in examples_of(split)}
    found = [each for each in found if source_digest(each.claim.source) not in barred]
    if not found:
        raise refusal("no-examples", "The data has no sentence to learn from that isn't excluded.")
    chance, size = random.Random(choices.seed), choices.examples or len(found)
    rounds = math.ceil(size / len(found))  # a sentence can be changed in several ways
    return chance.sample(found, size, counts=[rounds] * len(found))


def _record(
    detector: Detector,
    splits: Sequence[NamedSplit],
    material: Sequence[LabelledClaim],
    choices: TrainingChoices,
) -> TrainingRecord:
    usual = USUAL_MODELS[detector.name]
    has_denoiser = detector.name == "tagger" and not choices.uses_labels
    settled = replace(
        choices,
        encoder=choices.encoder or usual,
        denoiser=(choices.denoiser or usual) if has_denoiser else "",
        examples=len(material),
    )
    return TrainingRecord(
        **vars(settled),
        baseline=detector.name,
        data={name: dataset.content_hash for name, dataset in splits},
        sources=sorted({source_digest(each.claim.source) for each in material}),
    )


def _train(
    detector: TrainedDetector,
    material: list[LabelledClaim],
    folder: TrainingFolder,
    machine: Machine,
    tracker: Tracker,
) -> None:
    record, hardware = folder.record, machine.hardware
    from shroom_worker.models.classifier import Trainer

    # The encoder is loaded first, so that a wrong name is refused before any time is spent.
    trainer = Trainer(record, detector.roles, hardware)
    examples = material
    if not record.uses_labels:
        examples, starts = [], range(0, len(material), BLOCK_SIZE)
        for start in tracker(starts, len(starts), "Making examples"):
            claims = [each.claim for each in material[start : start + BLOCK_SIZE]]
            examples += folder.block(start, partial(_synthetic, claims, record, start, machine))
    chance = random.Random(record.seed)
    examples = [_with_reference(each, record, chance) for each in examples if each.labels]
    folder.begin()
    losses = trainer.train(examples, folder.checkpoint, tracker)
    trainer.save(folder.path)
    final_loss = fmean(losses[-max(len(losses) // 10, 1) :])
    folder.end({"device": hardware.name, "precision": hardware.precision, "loss": final_loss})


def _synthetic(
    claims: list[Claim], record: TrainingRecord, block: int, machine: Machine
) -> list[LabelledClaim]:
    """Return a block of synthetic examples, which depends on no other block."""
    from shroom_worker.models.denoiser import Denoiser
    from shroom_worker.models.runtime import load
    from shroom_worker.training.examples import changed_claims, rewritten_claims

    chance = random.Random(f"{record.seed}:{block}")
    if record.baseline == "dae":
        return changed_claims(claims, chance)
    return rewritten_claims(claims, load(Denoiser, record.denoiser, machine.hardware), chance)


def _with_reference(
    example: LabelledClaim, record: TrainingRecord, chance: random.Random
) -> LabelledClaim:
    """Return the example with half of its reference's words, or with none if none is to be used.

    With the whole reference, a model would learn to compare with that, and ignore the source.
    """
    words = example.claim.reference.split() if record.uses_reference else []
    kept = " ".join(word for word in words if chance.random() >= REFERENCE_DROPOUT)
    return replace(example, claim=replace(example.claim, reference=kept))
