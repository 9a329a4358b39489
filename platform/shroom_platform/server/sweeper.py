"""The sweeper's loop."""

import logging
import time

from django.core.management import call_command
from django.db import DatabaseError, InterfaceError, connections

from shroom_platform.baselines.dispatch import advance_runs, record_worker
from shroom_platform.jobs.sweeper import SWEEPER, sweep
from shroom_platform.jobs.timing import SWEEP_SECONDS
from shroom_platform.operations.planner import advise_postgresql
from shroom_platform.server.supervisor import StopSignal
from shroom_worker.transport.protocol import PRESENCE_SECONDS, process_name, touch_alive_file

logger = logging.getLogger(__name__)

CLEAR_SESSIONS_SECONDS = 3600


def _announce_presence() -> None:
    record_worker(process_name(SWEEPER), SWEEPER)
    touch_alive_file()


def _clear_expired_sessions() -> None:
    call_command("clearsessions")


def run_sweeper() -> None:
    """Run each periodic chore at its interval in seconds, until a signal says to stop."""
    stop = StopSignal()
    intervals = {
        advance_runs: 0,
        sweep: 0,
        advise_postgresql: 0,
        _announce_presence: PRESENCE_SECONDS,
        _clear_expired_sessions: CLEAR_SESSIONS_SECONDS,
    }
    due = dict.fromkeys(intervals, 0.0)
    while True:
        try:
            for chore, seconds in intervals.items():
                if time.monotonic() >= due[chore]:
                    chore()
                    due[chore] = time.monotonic() + seconds
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The sweeper can't use the database: %s", error)
            connections.close_all()
        if stop.wait(SWEEP_SECONDS):
            return
