"""An HTTP server on a thread of its own, which asks a function what to answer."""

import asyncio
import logging
import re
import socket
import threading
from collections.abc import Callable
from string import punctuation
from typing import NamedTuple, cast
from urllib.parse import quote

from aiohttp import web
from aiohttp.http import HttpProcessingError, HttpVersion11

from cctr.model.limits import MIB, show_size
from cctr.model.observation import UNANSWERED, Exchange, Message

BODY_BYTES = 16 * MIB
_BACKLOG = 1024
_LINE_BYTES = 1 << 16
_CLOSING_SECONDS = 0.01


class IncomingRequest(NamedTuple):
    """A request that came in. `target` is the path and the query, still percent-encoded."""

    method: str
    target: str
    message: Message


class Response(NamedTuple):
    """An answer to send. Without a `status`, the connection is closed instead."""

    status: int | None
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    delay: float = 0.0

    def to(self, request: IncomingRequest) -> Exchange:
        message = Message({name.lower(): value for name, value in self.headers}, self.body)
        url = f"http://127.0.0.1{request.target}"
        return Exchange(request.method, url, request.message, self.status or UNANSWERED, message)


class _Complaints(logging.Handler):
    """A handler that passes on the library's log, which alone tells of input that is not HTTP."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        super().__init__()
        self._complain = complain

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError):
            self._complain("got something that is not a plain HTTP request")
        elif error and not isinstance(error, ConnectionError | web.RequestPayloadError):
            self._complain(f"could not answer a request: {error!r}")


class _Caller(web.RequestHandler):
    """One connection, which percent-encodes the letters beyond ASCII that curl sends in a URL.

    The library's parser would refuse them.
    """

    is_between_requests = True

    def data_received(self, data: bytes) -> None:
        if self.is_between_requests and (start := re.match(rb"[A-Z-]+ /\S*", data)):
            data = quote(start[0], f" {punctuation}").encode() + data[start.end() :]
        self.is_between_requests &= not data.strip()
        super().data_received(data)


class _Callers(web.Server):
    """Makes a `_Caller` for each connection."""

    log: logging.Logger

    def __call__(self) -> _Caller:
        return _Caller(
            self,
            loop=asyncio.get_running_loop(),
            logger=self.log,
            access_log=None,  # type: ignore[arg-type]
            max_line_size=_LINE_BYTES,
            max_field_size=_LINE_BYTES,
        )


class Server:
    """A server on a port. It calls `answer` and `complain` on its thread, one call at a time."""

    def __init__(
        self,
        port: int,
        answer: Callable[[IncomingRequest], Response],
        complain: Callable[[str], None],
    ) -> None:
        self._answer = answer
        self._complain = complain
        self._listener = socket.create_server(("127.0.0.1", port), backlog=_BACKLOG)
        self._loop = asyncio.new_event_loop()
        self._is_over = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_over.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = _Callers(self._handle)
        server.log = logging.Logger("cctr.mock", logging.DEBUG)
        server.log.addHandler(_Complaints(self._complain))
        runner = web.ServerRunner(server, shutdown_timeout=_CLOSING_SECONDS)
        await runner.setup()
        await web.SockSite(runner, self._listener, backlog=_BACKLOG).start()
        await self._is_over.wait()
        await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        target = request.rel_url.raw_path_qs
        subject, body = f"{request.method} {target.partition('?')[0]}", bytearray()
        try:
            async for piece in request.content.iter_any():
                body += piece
                if len(body) > BODY_BYTES:
                    limit = show_size(BODY_BYTES)
                    self._complain(f"got {subject} with a body past the limit of {limit}")
                    return web.Response(status=413)
        except (HttpProcessingError, web.RequestPayloadError):
            self._complain(f"got {subject} with a body that cannot be read")
            return web.Response(status=400)
        cast(_Caller, request.protocol).is_between_requests = True
        headers = {
            name.lower(): ", ".join(request.headers.getall(name)) for name in request.headers
        }
        message = Message(headers, bytes(body))
        response = self._answer(IncomingRequest(request.method, target, message))
        await asyncio.sleep(response.delay)
        if response.status is None and request.transport:
            request.transport.close()
        reply = web.Response(
            status=response.status or 500, headers=response.headers, body=response.body or None
        )
        # The server frames the body, so a header that says how must not go out as mere text.
        if reply.headers.popall("Transfer-Encoding", None):
            reply.headers.popall("Content-Length", None)
            if response.body and request.version >= HttpVersion11:
                reply.enable_chunked_encoding()
        return reply
