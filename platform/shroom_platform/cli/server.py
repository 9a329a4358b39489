"""Commands that run a site's processes."""

import ipaddress
import os
from typing import Annotated

import typer
from typer import Option

from shroom_platform.cli.output import refusals_reported
from shroom_scoring.problems import refusal
from shroom_worker.cli.options import Device, Precision, Precisions

Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")]
Processes = Annotated[int, Option(min=1, help="How many processes to run.")]


def serve(
    demo: Annotated[
        bool, Option("--demo", help="Add the demo competition and its logins.")
    ] = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    gpu_worker: Annotated[
        bool, Option(help="Run a worker for models, if torch is installed.")
    ] = True,
) -> None:
    """Migrate the database, then run the web server, the workers and the sweeper."""
    from shroom_platform.common.startup import open_database
    from shroom_platform.server.sockets import listen, local_url
    from shroom_worker.detectors.context import has_torch
    from shroom_worker.transport.environment import data_dir

    with refusals_reported(as_json=False):
        listener = listen(host, port)
        _allow_hosts(host, listener.getsockname()[0])
        open_database(upgrade=True)
        from shroom_platform.operations.health import try_writing

        try_writing()
        lines = [f"Serving at {local_url(listener)}/", f"State is kept in {data_dir()}"]
        if demo:
            from shroom_platform.demo import set_up_demo

            lines += ["", *set_up_demo()]
    lines += ["", "Press Ctrl-C to stop."]
    from shroom_platform.server.site import run_site

    run_site(listener, gpu_worker=gpu_worker and has_torch(), greeting="\n".join(lines))


def _allow_hosts(host: str, address: str) -> None:
    """Set the host names that the site answers to, unless the environment names them.

    Whoever listens on every address means the site to be reached by any name.
    """
    if not os.environ.get("SHROOM_SITE_URL"):
        names = [f"[{name}]" if ":" in name else name for name in (host, address)]
        everywhere = ipaddress.ip_address(address).is_unspecified
        if everywhere and os.environ.get("SHROOM_EMAIL_URL"):
            raise refusal(
                "setting", "Links in emails need the site's address: set SHROOM_SITE_URL."
            )
        os.environ.setdefault("SHROOM_ALLOWED_HOSTS", "*" if everywhere else ",".join(names))


def web(host: Host = "127.0.0.1", port: Port = 8000, processes: Processes = 2) -> None:
    """Run only the web server."""
    from shroom_platform.server.sockets import listen

    with refusals_reported(as_json=False):
        listener = listen(host, port)
        _allow_hosts(host, listener.getsockname()[0])
    _open_database()
    from shroom_platform.server.site import web_children
    from shroom_platform.server.supervisor import supervise

    supervise(web_children(listener, processes))


def worker(
    queue: Annotated[str, Option(help="The queue to take jobs from: scoring, cpu or gpu.")],
    processes: Annotated[int, Option(min=1, help="How many to run. A gpu worker runs one.")] = 2,
    device: Device = "auto",
    precision: Precision = Precisions.auto,
) -> None:
    """Run only a worker. One for the gpu queue needs the broker, and no database."""
    from shroom_worker.detectors.context import Machine
    from shroom_worker.transport.app import GPU, QUEUES

    if queue not in QUEUES:
        raise typer.BadParameter(f"The queues are: {', '.join(QUEUES)}.", param_hint="--queue")
    if queue == GPU:
        from shroom_worker.transport.process import run_gpu_worker

        with refusals_reported(as_json=False):
            run_gpu_worker(Machine(device, precision.value))
    else:
        _open_database()
        from shroom_platform.jobs.worker import run_database_worker

        run_database_worker(queue, processes)


def sweeper() -> None:
    """Run only the sweeper, which recovers jobs whose message or worker was lost."""
    _open_database()
    from shroom_platform.server.sweeper import run_sweeper

    run_sweeper()


def _open_database() -> None:
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json=False):
        open_database()
