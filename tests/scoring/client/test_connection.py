"""What the client says when the site is out of reach, with servers and proxies on loopback."""

import os
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest

from shroom_scoring import Client, Refused
from tests.harness.services import free_port


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@contextmanager
def answering(*replies):
    """Yield the address of a server that sends these bytes, one reply for each that it gets."""

    done = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for reply in replies:
                self.request.recv(65536)
                self.request.sendall(reply)
            self.request.shutdown(socket.SHUT_WR)
            done.wait(30)  # closing with a request unread would reset the connection

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.timeout = 30
        thread = threading.Thread(target=server.handle_request)
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            done.set()
            thread.join()


def http(status, headers="", body=""):
    return f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def problem_of(address, act=Client.me):
    with pytest.raises(Refused) as refused:
        act(Client(f"http://{address}", "token"))
    [problem] = refused.value.problems
    return problem


def upload(client):
    client.submit("task", [{"id": 1, "label": "Hallucination"}])


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4", "socks", "http"])
def test_a_proxy_that_is_not_there_is_named_without_its_password(scheme, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://ada:hunter2@127.0.0.1:{free_port()}")
    problem = problem_of(f"127.0.0.1:{free_port()}")
    assert (problem.code, "ALL_PROXY" in problem.text) == ("unreachable", True)
    assert "hunter2" not in problem.text


def test_a_socks_proxy_carries_a_request(monkeypatch):
    connected = b"\5\0\0\1" + bytes(6)
    with answering(b"\5\0", connected, http("200 OK", body='{"name": "ada"}')) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        assert Client(f"http://127.0.0.1:{free_port()}", "token").me() == {"name": "ada"}


def test_a_proxy_that_speaks_no_socks_is_a_refusal(monkeypatch):
    with answering(http("400 Bad Request")) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy}")
        assert problem_of(f"127.0.0.1:{free_port()}").code == "unreachable"


@pytest.mark.parametrize(
    ("reply", "code"),
    [(http("502 Bad Gateway"), "gateway"), (http("504 Timeout"), "gateway"), (b"", "unreachable")],
)
def test_only_an_upload_with_a_lost_answer_is_said_to_be_free_to_send_again(reply, code):
    for act, is_upload in ((upload, True), (Client.me, False)):
        with answering(reply) as address:
            problem = problem_of(address, act)
        assert (problem.code, "free" in problem.text) == (code, is_upload)


def test_a_redirect_shows_its_target_and_is_not_followed():
    target = f"https://127.0.0.1:{free_port()}"
    with answering(http("308 Moved", f"Location: {target}/api/v1/me\r\n")) as address:
        problem = problem_of(address)
    assert (problem.code, f"{target}. " in problem.text) == ("redirected", True)
