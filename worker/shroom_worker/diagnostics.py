"""Checking a host: the baselines' scores, speed and memory on its device, beside the CPU's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.kinds.baselines import Example, word_spans
from shroom_scoring.problems import Refused
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import all_detectors
from shroom_worker.models.faults import DeviceFault
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import score_chunk
from shroom_worker.runs.outcomes import gather_column

TOLERANCE = 0.001
"""How far a device's scores in fp32 may be from the CPU's."""

_HARBOUR = (
    "The harbour at Port Ellis reopened on Monday after a storm kept it closed for nine days. "
    "Engineers replaced 40 metres of the sea wall, and the council paid for the work. "
    "Ferries will run twice a day until March. Fishing boats may return next week."
)
_TEXTS = (
    (_HARBOUR, "The harbour at Port Ellis reopened on Monday. Ferries will run twice a day."),
    (_HARBOUR, "The harbour reopened on Friday after a fire. The navy paid for 90 new boats."),
    ("The library closes at six on weekdays.", "On weekdays, the library shuts at six."),
    ("The library closes at six on weekdays.", "The museum stays open all night."),
    ("She sold her bicycle and bought a train ticket to Leeds.", "She bought a ticket to Leeds."),
    ("She sold her bicycle and bought a train ticket to Leeds.", "He drove his van to Glasgow."),
    ("Il pleut depuis ce matin.", "It has been raining since this morning."),
    ("Der Laden ist am Sonntag geschlossen.", "The shop is the shop is the shop is open."),
)
EXAMPLES = [
    Example(key=output, source=source, reference=source, output=output, words=word_spans(output))
    for source, output in _TEXTS
]


@dataclass(frozen=True, kw_only=True)
class Check:
    """What one baseline did on this host. A figure that doesn't apply to it is None."""

    name: str
    status: str
    """One of `ok`, `differs`, `failed` and `skipped`."""
    note: str = ""
    difference_in_fp32: float | None = None
    """The largest difference between a score on the device and on the CPU, both in fp32."""
    difference: float | None = None
    """The same, with the device in the chosen precision."""
    items_per_second: float | None = None
    cpu_items_per_second: float | None = None
    gigabytes: float | None = None


@dataclass(frozen=True)
class _Trial:
    numbers: list[float]
    items_per_second: float
    gigabytes: float | None = None


def checkable_detectors() -> list[Detector]:
    """Return the installed detectors that score outputs themselves, which an ensemble doesn't."""
    return [detector for detector in all_detectors().values() if not detector.members]


def check_detector(detector: Detector, model: str, checkpoint: str, machine: Machine) -> Check:
    """Run a detector on the built-in examples, with `model` if that isn't "", and judge it."""
    name = detector.name
    if detector.needs is Needs.TRAINING and not model:
        return Check(name=name, status="skipped", note="It needs a trained model.")
    if detector.is_large and not model:
        return Check(name=name, status="skipped", note="Its model is large. Name one to check it.")
    choices = RunChoices(model=model, checkpoints={"": checkpoint})
    try:
        if detector.needs is Needs.TEXTS:
            speed = _trial(detector, choices, machine).items_per_second
            return Check(name=name, status="ok", cpu_items_per_second=speed)
        return _compare(detector, choices, machine)
    except DeviceFault:
        raise  # no later baseline could use the device
    except Refused as refused:
        return Check(name=name, status="failed", note=str(refused))


def _compare(detector: Detector, choices: RunChoices, machine: Machine) -> Check:
    """Run a detector on the device as chosen, on the device in fp32, and on the CPU in fp32."""
    machines = (machine, Machine(machine.device, "fp32"), Machine("cpu", "fp32"))
    distinct = {each.hardware: each for each in machines}
    trials = {hardware: _measured(detector, choices, each) for hardware, each in distinct.items()}
    chosen, exact, cpu = (trials[each.hardware] for each in machines)
    in_fp32, as_chosen = _difference(exact, cpu), _difference(chosen, cpu)
    status, note = "ok", ""
    if in_fp32 is None or as_chosen is None:
        status, note = "differs", "The device and the CPU don't score the same items."
    elif detector.is_sampled:
        note = "Its random samples differ between devices and precisions."
    elif in_fp32 > TOLERANCE:
        status, note = "differs", f"In fp32, the scores should be within {TOLERANCE} of the CPU's."
    return Check(
        name=detector.name,
        status=status,
        note=note,
        difference_in_fp32=in_fp32,
        difference=as_chosen,
        items_per_second=chosen.items_per_second,
        cpu_items_per_second=cpu.items_per_second,
        gigabytes=chosen.gigabytes,
    )


def _measured(detector: Detector, choices: RunChoices, machine: Machine) -> _Trial:
    """Return a trial with its memory. An earlier pass loads the model, so that it isn't timed."""
    from shroom_worker.models import runtime

    runtime.evict(keep=0)
    machine.hardware.forget_peak_memory()
    score_chunk([detector], EXAMPLES[:1], choices, machine)
    trial = _trial(detector, choices, machine)
    return _Trial(trial.numbers, trial.items_per_second, machine.hardware.peak_gigabytes())


def _trial(detector: Detector, choices: RunChoices, machine: Machine) -> _Trial:
    result = score_chunk([detector], EXAMPLES, choices, machine)
    column = gather_column(detector, EXAMPLES, [(range(len(EXAMPLES)), result)], choices)
    return _Trial(list(_numbers_in(column.scores)), len(EXAMPLES) / result.seconds)


def _numbers_in(score: Any) -> Iterator[float]:
    """Yield the numbers in a score of any shape. Of word scores, only the probabilities count."""
    if isinstance(score, dict):
        yield from _numbers_in(score.get("word_probs", list(score.values())))
    elif isinstance(score, Sequence) and not isinstance(score, str):
        for part in score:
            yield from _numbers_in(part)
    elif isinstance(score, int | float) and math.isfinite(score):
        yield score


def _difference(first: _Trial, second: _Trial) -> float | None:
    """Return the largest difference of two trials' scores, or None if one lacks some scores."""
    if len(first.numbers) != len(second.numbers):
        return None
    return max((abs(a - b) for a, b in zip(first.numbers, second.numbers, strict=True)), default=0)
