"""Training a baseline, from datasets to a folder that works as its model."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from shroom_scoring.datasets.loading import Tracker, untracked
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.sentences import TrainedDetector
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.faults import device_faults_named
from shroom_worker.models.records import TrainingChoices, TrainingRecord, source_digest
from shroom_worker.runs.finishing import examples_of
from shroom_worker.runs.offline import NamedSplit
from shroom_worker.training.folders import TrainingFolder
from shroom_worker.training.material import faithful_claims, labelled_claims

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
    from shroom_worker.models.fitting import Trainer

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
    from shroom_worker.models.denoising import Denoiser
    from shroom_worker.models.runtime import load
    from shroom_worker.training.changes import changed_claims
    from shroom_worker.training.noising import rewritten_claims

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
