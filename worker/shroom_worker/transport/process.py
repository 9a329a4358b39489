"""Running a worker process."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from celery.signals import setup_logging

from shroom_worker.detectors.context import Machine, require_torch
from shroom_worker.transport import tasks
from shroom_worker.transport.app import GPU, SCORING, app
from shroom_worker.transport.logs import set_up_logging
from shroom_worker.transport.probing import probe_device
from shroom_worker.transport.protocol import PRESENCE_SECONDS, PRESENT
from shroom_worker.transport.reporting import process_name, repeatedly, send, touch_alive_file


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

    CUDA doesn't survive a fork, so torch is imported only after Celery has forked.
    """
    require_torch()
    if machine.device not in ("auto", "cpu"):
        probe_device(machine)
    os.nice(10)  # on a shared machine, pages and scoring come first
    run_worker(GPU, 1, partial(_use_machine, machine))
