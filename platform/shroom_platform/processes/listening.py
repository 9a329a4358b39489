"""The site's socket. The supervisor holds it, so that connections wait through a restart."""

import socket
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

from shroom_scoring.problems import refusal

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    """Open the site's socket, or refuse with the reason why it can't be opened."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = error.strerror.partition(" (while")[0] if error.strerror else error
        text = f"Can't listen on {host}, port {port}: {cause}."
        raise refusal("listen", text, options=("host", "port")) from None
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_address(listener: socket.socket) -> tuple[str, int]:
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port


def local_url(listener: socket.socket) -> str:
    """Return the address at which this machine reaches the socket."""
    host, port = _local_address(listener)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_ready(listener: socket.socket) -> bool:
    """Whether the site behind the socket answers that it can store uploads."""
    try:
        with closing(HTTPConnection(*_local_address(listener), timeout=2)) as connection:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == HTTPStatus.OK
    except (OSError, HTTPException):
        return False
