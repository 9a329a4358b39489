"""Running Django on a request that has arrived whole. This is the work of a thread."""

import io
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import IO, Any

from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import close_old_connections
from django.http import FileResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from shroom_platform.web.serving.receipts import RECEIPT, Receipt

BLOCK_BYTES = 256 * 1024
_LOOPBACK = ("127.0.0.1", "::1")


class Handler(BaseHandler):
    def __init__(self) -> None:
        self.load_middleware()

    def respond(
        self, scope: dict[str, Any], receipt: Receipt, body: IO[bytes]
    ) -> tuple[HttpResponseBase, bytes | None]:
        """Run the request's view, and return its response and its content.

        A download has no content yet: `blocks_of` makes it while it is sent.
        """
        signals.request_started.send(sender=type(self), scope=scope)
        request = _request(scope, receipt, body)
        response = self.get_response(request)
        request.close()
        if receipt.error:
            response["Connection"] = "close"
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            return response, None
        return response, b"".join(_joined(response))


def _request(scope: dict[str, Any], receipt: Receipt, body: IO[bytes]) -> ASGIRequest:
    if receipt.error:
        body = io.BytesIO()
    body.seek(0)
    # Django can't build a request from a query string that isn't UTF-8.
    query = scope["query_string"].decode(errors="replace")
    scope = scope | {RECEIPT: receipt, "query_string": query}
    is_local = bool(scope["client"]) and scope["client"][0] in _LOOPBACK
    if is_local and (b"x-forwarded-proto", b"https") in scope["headers"]:
        scope["scheme"] = "https"  # a proxy on this machine is believed with no setting
    return ASGIRequest(scope, body)


def blocks_of(download: HttpResponseBase) -> Generator[bytes, None, None]:
    """Yield a download's content. One thread must take all of it, as it may read from a cursor."""
    close_old_connections()
    yield from _joined(download)


def _joined(response: Any) -> Iterator[bytes]:
    """Yield a response's content with its small parts joined, and then close the response."""
    with closing(response):
        block = bytearray()
        for part in response:
            block += part
            if len(block) >= BLOCK_BYTES:
                yield bytes(block)
                block.clear()
        yield bytes(block)


def headers_of(response: HttpResponseBase) -> list[tuple[bytes, bytes]]:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    pairs = [*response.items(), *cookies]
    return [(name.encode("ascii"), value.encode("latin-1")) for name, value in pairs]
