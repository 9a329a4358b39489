"""Trying a worker's device before it takes any work."""

from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

from shroom_scoring.problems import Refused, refusal
from shroom_worker.detectors.context import Machine


def probe_device(machine: Machine) -> None:
    """Refuse a device that doesn't work, with the reason.

    It is tried in a forked child, as the chunks will be, since a process that has used CUDA can't
    pass it on to its own children.
    """
    with ProcessPoolExecutor(1, mp_context=get_context("fork")) as child:
        try:
            reason = child.submit(_fault_of, machine).result()
        except BrokenProcessPool:
            reason = f"The device {machine.device} crashed the process that tried it."
    if reason:
        raise refusal("no-device", reason)


def _fault_of(machine: Machine) -> str:
    try:
        machine.hardware  # noqa: B018 - picking the hardware tries it
    except Refused as refused:
        return str(refused)
    return ""
