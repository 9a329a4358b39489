"""Requests that are sent by hand, so that they can stop part of the way."""

import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

import httpx


def as_bytes(request: httpx.Request) -> bytes:
    """Return a request as it goes over the wire."""
    start = f"{request.method} {request.url.raw_path.decode()} HTTP/1.1"
    lines = [start, *(f"{name}: {value}" for name, value in request.headers.items()), "", ""]
    return "\r\n".join(lines).encode() + request.read()


def upload_bytes(client: httpx.Client, competition: str, content: bytes) -> bytes:
    """Return the bytes of a client's upload of a file."""
    url = f"competitions/{competition}/submissions"
    return as_bytes(client.build_request("POST", url, files={"file": ("run.json", content)}))


def connect(url: str, first: bytes = b"") -> socket.socket:
    """Open a connection, send some bytes, and leave it open."""
    parts = urlsplit(url)
    connection = socket.create_connection((parts.hostname, parts.port), timeout=120)
    connection.sendall(first)
    return connection


def answer(connection: socket.socket) -> tuple[int, bytes]:
    """Wait for the status and body of the response, and close the connection."""
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()
