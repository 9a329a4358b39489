"""The ASGI application, which keeps slow clients away from the threads that run the views.

It receives each request whole, runs Django on it in a thread, and sends the response.

Django's own ASGI handler isn't used, as it starts a thread and a database connection for every
request, and reads bodies with no limit or timeout.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.db import close_old_connections
from django.http import FileResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone

from shroom_platform.submissions.arrivals import being_checked
from shroom_platform.web.http import SharedDownload
from shroom_platform.web.receipts import LAST_BYTE_AT, RECEIPT, Receipt, check_declared_size
from shroom_scoring import Refused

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
        # A proxy on this machine is trusted about the scheme, even without SHROOM_PROXIES.
        scope["scheme"] = "https"
    return ASGIRequest(scope, body)


def blocks_of(download: HttpResponseBase) -> Generator[bytes, None, None]:
    """Yield a download's content. Any thread may take the next block.

    So what makes the content must hold no cursor or transaction between two of its parts.
    """
    with closing(_joined(download)) as blocks:
        close_old_connections()
        for block in blocks:
            yield block
            close_old_connections()


def _joined(response: Any) -> Generator[bytes, None, None]:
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


Message = dict[str, Any]

PAGE_THREADS, UPLOAD_THREADS, DOWNLOAD_THREADS, SHARED_THREADS = 4, 3, 8, 2
IN_MEMORY_BYTES = 512 * 1024
"""A larger body waits in a temporary file."""


@dataclass(frozen=True)
class _Client:
    """The other end of one request. Waiting for it raises an error if it stalls or leaves."""

    receive: Callable[[], Awaitable[Message]]
    send: Callable[[Message], Awaitable[None]]
    idle_seconds: float

    async def read(self) -> Message:
        async with asyncio.timeout(self.idle_seconds):
            message = await self.receive()
        if message["type"] == "http.disconnect":
            raise ConnectionAbortedError
        return message

    async def write(self, part: str, **fields: Any) -> None:
        async with asyncio.timeout(self.idle_seconds):
            await self.send({"type": f"http.response.{part}", **fields})


class Application:
    """The site as an ASGI application.

    Uploads and downloads have threads of their own, so that pages answer however many wait.
    """

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._handler = Handler()
        self._pages = ThreadPoolExecutor(PAGE_THREADS, "page")
        self._uploads = ThreadPoolExecutor(UPLOAD_THREADS, "upload")
        self._downloads = ThreadPoolExecutor(DOWNLOAD_THREADS, "download")
        self._shared = ThreadPoolExecutor(SHARED_THREADS, "shared")

    async def __call__(self, scope: Message, receive: Any, send: Any) -> None:
        client = _Client(receive, send, self._idle_seconds)
        with suppress(ConnectionAbortedError, TimeoutError):
            with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
                error = await _read_body(client, dict(scope["headers"]), body)
                receipt = Receipt(scope.get(LAST_BYTE_AT) or timezone.now(), error)
                response, content = await self._respond(scope, receipt, body)
            await client.write("start", status=response.status_code, headers=headers_of(response))
            if content is None:
                await self._stream(response, client)
            else:
                await client.write("body", body=content)

    async def _respond(
        self, scope: Message, receipt: Receipt, body: IO[bytes]
    ) -> tuple[HttpResponseBase, bytes | None]:
        """Wait for a thread to run the view. Meanwhile, an upload is noted as being checked."""
        threads = self._pages
        with ExitStack() as notes:
            if _has_files(scope) and receipt.error is None:
                threads = self._uploads
                try:
                    notes.enter_context(being_checked(receipt.at))
                except OSError as error:
                    receipt = Receipt(receipt.at, error)
            responding = threads.submit(self._handler.respond, scope, receipt, body)
            return await asyncio.wrap_future(responding)

    async def _stream(self, download: HttpResponseBase, client: _Client) -> None:
        """Send a download. A thread makes each block, and none waits for the client to take it."""
        threads = self._shared if isinstance(download, SharedDownload) else self._downloads
        in_thread = partial(asyncio.get_running_loop().run_in_executor, threads)
        blocks, leaving = blocks_of(download), asyncio.create_task(_wait_until_gone(client))
        try:
            while not leaving.done() and (block := await in_thread(next, blocks, b"")):
                await client.write("body", body=block, more_body=True)
        finally:
            leaving.cancel()
            threads.submit(blocks.close)
        await client.write("body", body=b"")


async def _wait_until_gone(client: _Client) -> None:
    while (await client.receive())["type"] != "http.disconnect":
        pass


async def _read_body(
    client: _Client, headers: dict[bytes, bytes], body: IO[bytes]
) -> OSError | None:
    """Read the request's body into a file, and return the error if that fails.

    A body that won't be used is still read to its end. A client or proxy that is answered while
    it is sending may report a broken connection in place of the answer.
    """
    is_wanted, error = _is_within_limits(headers), None
    if not is_wanted and b"expect" in headers:
        # A client that sent `Expect` holds its body back until it is asked, so there is none to
        # read.
        return None
    while True:
        try:
            message = await client.read()
        except TimeoutError as timeout:
            return timeout
        if is_wanted and error is None:
            error = _append(body, message["body"])
        if not message["more_body"]:
            return error


def _is_within_limits(headers: dict[bytes, bytes]) -> bool:
    """Whether the body has a length that the site takes. If not, a middleware will say why."""
    try:
        check_declared_size(headers.get(b"content-length", b"").decode())
    except Refused:
        return False
    return b"transfer-encoding" not in headers


def _has_files(scope: Message) -> bool:
    return b"multipart/" in dict(scope["headers"]).get(b"content-type", b"").lower()


def _append(file: IO[bytes], block: bytes) -> OSError | None:
    """Write a block to the file, and return the error if there is no room for it."""
    try:
        file.write(block)
        file.flush()
    except OSError as error:
        with suppress(OSError):  # closing frees the space, after trying once more to flush
            file.close()
        return error
    return None
