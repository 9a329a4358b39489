"""The sweeper's loop."""

import logging

from django.db import DatabaseError, InterfaceError, connections

from shroom_platform.baselines.dispatch import advance
from shroom_platform.jobs.sweeper import sweep
from shroom_platform.jobs.timing import SWEEP_SECONDS
from shroom_platform.processes.signals import StopSignal

logger = logging.getLogger(__name__)


def run_sweeper() -> None:
    stop = StopSignal()
    while not stop.wait(SWEEP_SECONDS):
        try:
            advance()
            sweep()
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The sweeper can't reach the database: %s", error)
            connections.close_all()
