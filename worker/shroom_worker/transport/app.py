"""The Celery app: on Redis if `REDIS_URL` is set, otherwise on folders in the data directory."""

import os
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.loaders.app import AppLoader

from shroom_worker.transport.environment import data_dir

SCORING, CPU, GPU = "scoring", "cpu", "gpu"
QUEUES = (SCORING, CPU, GPU)
FIRST, LAST = 0, 9
"""The priorities of messages in a queue, numbered as kombu numbers them on Redis."""


class _Loader(AppLoader):  # type: ignore[misc]
    def import_default_modules(self) -> Any:
        """Call the worker's `set_up` before its tasks are imported.

        Celery calls this again in each child that is spawned and not forked, as on macOS.
        """
        self.app.conf.worker_set_up()
        return super().import_default_modules()


def _verifying(url: str) -> str:
    """Return a `rediss` URL with the options that verify the server, unless it sets them itself."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    if options["ssl_cert_reqs"] in ("required", "CERT_REQUIRED"):
        options.setdefault("ssl_check_hostname", "true")
    return parts._replace(query=urlencode(options)).geturl()


def _broker_settings() -> dict[str, Any]:
    if url := os.environ.get("REDIS_URL"):
        # With the defaults, publishing to a frozen Redis blocks a request for over a minute.
        options = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
        # An acknowledgement that times out keeps its prefetch slot for good, and stalls the worker.
        options["ack_emulation"] = False
        return {"broker_url": _verifying(url), "broker_transport_options": options}
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "shroom_worker.transport.folders:Transport",
        "broker_transport_options": {"folder": str(data_dir() / "queues")},
    }


# A message only wakes a worker: the job is a database row, and a sweeper resends what is lost.
# So nothing here retries, acknowledges late or stores a result.
app = Celery("shroom", fixups=[], loader=_Loader, set_as_current=False)
app.conf.update(
    **_broker_settings(),
    accept_content=["json"],
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue=SCORING,
    task_ignore_result=True,
    task_publish_retry=False,
    # This only affects tasks that acknowledge late, so it is set just to silence Celery's warning.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_proc_alive_timeout=60,  # a spawned child imports everything, which may take over 4 s
)
