"""Running a worker process."""

import logging
import os
import socket
from functools import partial

from shroom_worker import tasks
from shroom_worker.app import GPU, SCORING, app
from shroom_worker.context import Machine, require_torch
from shroom_worker.protocol import PRESENCE_SECONDS, PRESENT
from shroom_worker.reporting import repeatedly, send


def run_worker(queue: str, concurrency: int) -> None:
    """Take tasks from one queue until the process is told to stop."""
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"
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
    if queue == SCORING:
        app.worker_main(arguments)
        return
    announce = partial(send, PRESENT, name, queue, expires=3 * PRESENCE_SECONDS)
    announce()
    with repeatedly(announce, PRESENCE_SECONDS):
        app.worker_main(arguments)


def run_gpu_worker(machine: Machine) -> None:
    """One process for one device. CUDA doesn't survive a fork, so torch is loaded after it."""
    require_torch()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    os.nice(10)  # on a shared machine, pages and scoring come first
    tasks.machine = machine
    run_worker(GPU, concurrency=1)
