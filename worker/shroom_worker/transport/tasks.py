"""The task that scores a chunk."""

import logging
import os
import time
from collections import deque
from dataclasses import asdict
from functools import partial
from typing import Any

from celery.exceptions import SoftTimeLimitExceeded

from shroom_scoring.problems import Refused, shorten
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models.faults import DeviceFault, PassingFault, causes_of
from shroom_worker.runs.chunks import score_chunk
from shroom_worker.transport import protocol
from shroom_worker.transport.app import app
from shroom_worker.transport.protocol import CHUNK_SECONDS, Assignment, repeatedly, send

logger = logging.getLogger(__name__)

machine = Machine()
"""Where this worker runs models. The device is picked in the first task, after the fork."""

_SENDING_TRIES = 10
_recent: deque[tuple[Assignment, dict[str, Any]]] = deque(maxlen=4)


def score_assignment(data: dict[str, Any]) -> None:
    """Score an assigned chunk, and report its start, its heartbeats and how it ended."""
    assignment = Assignment.from_json(data)
    report = partial(send, protocol.REPORT, assignment.run, assignment.chunk, assignment.attempt)
    report(protocol.STARTED, None)
    is_device_lost = False
    with repeatedly(partial(report, protocol.HEARTBEAT, None), assignment.heartbeat_seconds):
        ending: tuple[str, Any]
        try:
            ending = protocol.RESULT, _result(assignment)
        except Exception as error:  # noqa: BLE001 - every failure is reported
            ending, is_device_lost = _failure(assignment, error), isinstance(error, DeviceFault)
        for _ in range(_SENDING_TRIES):
            if report(*ending):
                break
            time.sleep(2)
    if is_device_lost:
        # After an error, CUDA fails every later call of a process. Celery starts a fresh one.
        logger.error("%s This process ends, and a new one takes its place.", ending[1])
        os._exit(1)


def _failure(assignment: Assignment, error: Exception) -> tuple[str, str]:
    """Return the event and the reason to report for the error that ended a chunk."""
    if any(isinstance(cause, SoftTimeLimitExceeded) for cause in causes_of(error)):
        text = f"A chunk took over {CHUNK_SECONDS // 60} minutes, with any download of its model."
        return protocol.CRASHED, text
    if isinstance(error, Refused):
        event = protocol.CRASHED if isinstance(error, PassingFault) else protocol.REFUSED
        return event, " ".join(problem.description for problem in error.problems)
    logger.exception("Chunk %s failed on attempt %s", assignment.chunk, assignment.attempt)
    return protocol.CRASHED, f"The worker hit an error: {shorten(repr(error), 300)}"


def _result(assignment: Assignment) -> dict[str, Any]:
    """Score a chunk, or return its recent result, as one that waited long may be sent twice."""
    for earlier, result in _recent:
        if earlier == assignment:
            return result
    detectors = [detector_named(name) for name in assignment.detectors]
    examples, choices = assignment.examples, assignment.choices
    result = asdict(score_chunk(detectors, examples, choices, machine, cached=True))
    _recent.append((assignment, result))
    return result


app.task(
    score_assignment,
    name=protocol.SCORE_CHUNK,
    soft_time_limit=CHUNK_SECONDS,
    time_limit=CHUNK_SECONDS + 60,
)
