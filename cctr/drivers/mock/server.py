"""An HTTP server on a thread of its own, which asks a function what to answer."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote

from aiohttp import web
from aiohttp.http import HttpProcessingError, HttpVersion11
from aiohttp.http_parser import HttpRequestParserPy

from cctr.model.exchange import UNANSWERED, Exchange, Message
from cctr.model.limits import MIB
from cctr.model.units import show_size

BODY_BYTES = 16 * MIB
_BACKLOG = 1024
_LINE_BYTES = 1 << 16
_CLOSING_SECONDS = 0.01


class Request(NamedTuple):
    """`target` is the path and the query, encoded as they were sent."""

    method: str
    target: str
    message: Message


class Response(NamedTuple):
    """Without a `status`, the connection is closed instead."""

    status: int | None
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    delay: float = 0.0

    def to(self, request: Request) -> Exchange:
        message = Message({name.lower(): value for name, value in self.headers}, self.body)
        url = f"http://127.0.0.1{request.target}"
        return Exchange(request.method, url, request.message, self.status or UNANSWERED, message)


class _Complaints(logging.Handler):
    """The server answers what is not HTTP by itself, and tells only its log."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        super().__init__()
        self._complain = complain

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, HttpProcessingError):
            self._complain("got something that is not a plain HTTP request")
        elif error and not isinstance(error, ConnectionError | web.RequestPayloadError):
            self._complain(f"could not answer a request: {error!r}")


class _LenientServer(web.Server):
    """A server that takes letters beyond ASCII in a URL, as curl sends them.

    The library's parser in C refuses those, and there is no option for the one in Python.
    """

    def __call__(self) -> web.RequestHandler:
        handler = super().__call__()
        handler._parser = HttpRequestParserPy(
            handler,
            asyncio.get_running_loop(),
            _LINE_BYTES,
            max_line_size=_LINE_BYTES,
            max_field_size=_LINE_BYTES,
            payload_exception=web.RequestPayloadError,
        )
        return handler


class Server:
    """Both functions are called on the server's thread, one call at a time."""

    def __init__(
        self, port: int, answer: Callable[[Request], Response], complain: Callable[[str], None]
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
        log = logging.Logger("cctr.mock", logging.DEBUG)
        log.addHandler(_Complaints(self._complain))
        server = _LenientServer(self._handle, logger=log, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=_CLOSING_SECONDS)
        await runner.setup()
        await web.SockSite(runner, self._listener, backlog=_BACKLOG).start()
        await self._is_over.wait()
        await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        target = quote(request.rel_url.raw_path_qs, punctuation, errors="surrogateescape")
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
        headers = {
            name.lower(): ", ".join(request.headers.getall(name)) for name in request.headers
        }
        message = Message(headers, bytes(body))
        response = self._answer(Request(request.method, target, message))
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
