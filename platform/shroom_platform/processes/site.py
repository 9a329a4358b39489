"""All of a site's processes under one supervisor, as `shroom serve` runs them."""

import socket
from collections.abc import Callable
from functools import partial

from shroom_platform.processes.listening import is_ready
from shroom_platform.processes.supervisor import Child, supervise
from shroom_platform.processes.sweeper import run_sweeper
from shroom_platform.processes.web import web_children
from shroom_platform.processes.worker import run_database_worker
from shroom_worker.detectors.context import Machine
from shroom_worker.transport.app import CPU, GPU, SCORING
from shroom_worker.transport.process import run_gpu_worker

PROCESSES = 2
"""How many processes serve the web, and how many take jobs from each queue but the GPU's."""


def run_site(listener: socket.socket, *, gpu_worker: bool, greeting: str) -> None:
    """Run the site until a signal says to stop, and print the greeting once it takes uploads."""

    def without_socket(role: str, run: Callable[[], None]) -> Child:
        def close_and_run() -> None:
            listener.close()  # or a job that outlives the site would keep its port taken
            run()

        return Child(role, close_and_run)

    def greet_if_ready() -> bool:
        if ready := is_ready(listener):
            print(greeting, flush=True)
        return ready

    children = web_children(listener, PROCESSES)
    for queue in (SCORING, CPU):
        children.append(without_socket(queue, partial(run_database_worker, queue, PROCESSES)))
    if gpu_worker:
        children.append(without_socket(GPU, partial(run_gpu_worker, Machine())))
    children.append(without_socket("sweeper", run_sweeper))
    supervise(children, greet_if_ready)
