"""A real worker, whose device fails in the middle of its work."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport import protocol
from shroom_worker.transport.app import app
from shroom_worker.transport.protocol import send
from tests.harness.services import eventually
from tests.worker.helpers import example

pytestmark = pytest.mark.server


def score(inbox, number, output):
    """Send the worker a chunk, and return the event and the content of its last report."""
    items = [example("A source.", output)]
    assignment = protocol.Assignment(0, number, 1, 600, ["fragile"], RunChoices(), items)
    assert send(protocol.SCORE_CHUNK, assignment.as_json(), queue="gpu")
    while True:
        eventually(inbox.qsize, 120)
        arguments = inbox.get_nowait().payload[0]
        if arguments[:2] == [0, number] and arguments[3] != protocol.STARTED:
            return arguments[3:]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_after_a_device_error_a_new_process_scores_the_next_chunk(device):
    command = [
        sys.executable,
        "-m",
        "shroom_platform",
        "worker",
        "--queue",
        "gpu",
        "--device",
        device,
    ]
    paths = [str(Path(__file__).with_name("plugin")), os.environ.get("PYTHONPATH", "")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with app.connection_for_read() as connection:
        connection.SimpleQueue("gpu", no_ack=True).clear()
        inbox = connection.SimpleQueue("cpu", no_ack=True)
        with subprocess.Popen(command, env=env) as worker:
            try:
                first, broken, second = (score(inbox, *each) for each in enumerate("090"))
            finally:
                worker.terminate()
        inbox.clear()
    assert [first[0], broken[0], second[0]] == [protocol.RESULT, protocol.CRASHED, protocol.RESULT]
    assert broken[1].startswith("The device failed: CUDA error: device-side assert")
    assert first[1]["scores"] != second[1]["scores"]
