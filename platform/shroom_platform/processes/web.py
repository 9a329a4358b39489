"""The web server."""

import logging
import sys
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

THREADS = 4
SWITCH_SECONDS = 0.0005
"""Python's thread switch interval. It is short because a thread that holds a database lock waits
this long, after each query, for any thread that is parsing an upload."""


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            if name in self.cfg.settings:  # not every release of gunicorn has them all
                self.cfg.set(name, value)

    def load(self) -> Any:
        own_log = logging.getLogger("gunicorn.error")
        own_log.handlers, own_log.propagate = [], True
        application = get_wsgi_application()
        get_resolver().check()  # imports the views once, for all workers to share
        connections.close_all()
        return application


def run_web(bind: str, processes: int) -> None:
    """Serve the site with gunicorn until it is told to stop."""
    options = {
        "bind": bind,
        "workers": processes,
        "worker_class": "gthread",
        "threads": THREADS,
        "keepalive": 10,  # longer than clients keep an idle connection, or reusing one can fail
        "preload_app": True,
        "loglevel": "warning",
        "control_socket_disable": True,
    }
    sys.setswitchinterval(SWITCH_SECONDS)
    _Server(options).run()
