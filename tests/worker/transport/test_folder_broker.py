from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from queue import Empty

from kombu import Connection

SENDERS, EACH = 2, 400


def connect(folder):
    options = {"folder": str(folder)}
    return Connection(
        "localhost",
        transport="shroom_worker.transport.folders:Transport",
        transport_options=options,
    )


def send(folder, sender):
    with connect(folder) as connection:
        queue = connection.SimpleQueue("jobs")
        for number in range(EACH):
            queue.put(sender * EACH + number)


def receive(folder):
    received = []
    with connect(folder) as connection:
        queue = connection.SimpleQueue("jobs", no_ack=True)
        while True:
            finished = (folder / "all-sent").exists()
            try:
                received.append(queue.get_nowait().payload)
            except Empty:
                if finished:
                    return received


def test_under_stress_each_message_arrives_exactly_once(tmp_path):
    with ProcessPoolExecutor(4, get_context("spawn")) as pool:
        receivers = [pool.submit(receive, tmp_path) for _ in range(2)]
        try:
            list(pool.map(send, [tmp_path] * SENDERS, range(SENDERS)))
        finally:
            (tmp_path / "all-sent").touch()
        received = [number for receiver in receivers for number in receiver.result()]
    assert sorted(received) == list(range(SENDERS * EACH))


def test_a_damaged_message_is_dropped_and_the_rest_come_in_order(tmp_path):
    send(tmp_path, 0)
    (tmp_path / "jobs" / "0.json").touch()
    (tmp_path / "all-sent").touch()
    assert receive(tmp_path) == list(range(EACH))
