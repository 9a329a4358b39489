"""Running a worker process, which tries its device before it takes any work."""

import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context
from typing import Any

from celery.signals import setup_logging

from shroom_scoring.problems import Refused, refusal
from shroom_worker.detectors.context import Machine, require_torch
from shroom_worker.transport import tasks
from shroom_worker.transport.app import GPU, SCORING, app
from shroom_worker.transport.environment import set_up_logging
from shroom_worker.transport.protocol import (
    PRESENCE_SECONDS,
    PRESENT,
    process_name,
    repeatedly,
    send,
    touch_alive_file,
)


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


def run_worker(queue: str, concurrency: int, set_up: Callable[[], None]) -> None:
    """Take tasks from one queue until the process is told to stop.

    `set_up` prepares a process for the tasks. It is pickled, and a spawned child calls it too.
    """
    name = process_name(queue)
    arguments = [
        "--quiet",
        "worker",
        f"--queues={queue}",
        f"--hostname={name}",
        f"--concurrency={concurrency}",
        "--pool=prefork",  # the only pool that enforces time limits
        "--without-gossip",
        "--without-heartbeat",
        "--without-mingle",
    ]
    route: dict[str, Any] = {"expires": 3 * PRESENCE_SECONDS}
    if queue == SCORING:
        # A scoring worker announces itself through its own queue, which proves that it is read.
        route = {"queue": SCORING}

    def announce() -> None:
        if send(PRESENT, name, queue, **route):
            touch_alive_file()

    app.conf.worker_set_up = partial(_set_up_process, set_up)
    app.conf.worker_set_up()
    announce()
    with repeatedly(announce, PRESENCE_SECONDS):
        app.worker_main(arguments)


def _set_up_process(set_up: Callable[[], None]) -> None:
    set_up_logging()
    setup_logging.connect(lambda **_: None, weak=False)  # or Celery would install its own
    set_up()


def _use_machine(machine: Machine) -> None:
    tasks.machine = machine


def run_gpu_worker(machine: Machine) -> None:
    """Take tasks from the `gpu` queue, with one process for the one device.

    CUDA doesn't survive a fork, so torch is imported only after Celery has forked. A worker
    that only asks a judge's server needs no torch.
    """
    if not os.environ.get("SHROOM_JUDGE_URL"):
        require_torch()
    if machine.device not in ("auto", "cpu"):
        probe_device(machine)
    os.nice(15)  # on a shared machine, pages and scoring come first
    run_worker(GPU, 1, partial(_use_machine, machine))
