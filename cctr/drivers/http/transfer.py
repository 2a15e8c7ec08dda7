"""Send a request, follow its redirects and read its answer."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import httpcore
import httpx

from cctr._version import VERSION
from cctr.drivers.http.addresses import origin_of
from cctr.drivers.http.connections import Connection, Pool
from cctr.drivers.http.decoding import ACCEPTED
from cctr.drivers.http.message import Message
from cctr.drivers.http.payload import KEPT_BYTES
from cctr.drivers.http.reading import Extent, Reading
from cctr.drivers.http.redirects import MOST_REDIRECTS, redirected
from cctr.drivers.http.routes import Route, route_to
from cctr.drivers.http.websocket import WebSocket, handshake_headers
from cctr.drivers.http_text import as_bytes
from cctr.drivers.output import problem
from cctr.model.observation import Cause, Refused
from cctr.process.child import Limits
from cctr.syntax.credentials import credentials_in

_SLICE_SECONDS = 0.05
_USUAL_HEADERS = [
    ("Accept", "*/*"),
    ("Accept-Encoding", ACCEPTED),
    ("User-Agent", f"cctr/{VERSION}"),
]


class Client(NamedTuple):
    """What a case sends with. Without a `jar`, cookies are neither kept nor sent."""

    pool: Pool
    jar: httpx.Cookies | None
    environment: Mapping[str, str]
    hide: Callable[[str, str], None]


class Hop(NamedTuple):
    """One request on the way, and the head of its answer if that has come."""

    message: Message
    route: Route
    request: httpx.Request
    answer: httpx.Response | None = None


class Transfer:
    """One request with its redirects. `cause` and `problem` say if it did not end as it should."""

    def __init__(self, message: Message, client: Client, extent: Extent, limits: Limits) -> None:
        self.message = message
        self.extent = extent
        self._client = client
        self._limits = limits
        self._done = threading.Lock()
        self._connection: Connection | None = None
        self._is_abandoned = False
        self._error: Exception | None = None
        self.hops: list[Hop] = []
        self.reading = Reading(extent, self._show)
        self.has_started = False
        self.ms = 0
        self.cause: Cause | None = None
        self.problem = ""

    def run(self) -> None:
        """Raises Refused if the request cannot be sent as it is written."""
        limits, started = self._limits, time.monotonic()
        self._done.acquire()
        self._client.pool.start(self._work)
        while not limits.alarm.is_set and (left := started + limits.seconds - time.monotonic()) > 0:
            if self._done.acquire(timeout=min(left, _SLICE_SECONDS)):
                self._conclude()
                break
        else:
            self._abandon()
            self._cut_short(Cause.INTERRUPT if limits.alarm.is_set else Cause.TIMEOUT)
        self.ms = round((time.monotonic() - started) * 1000)

    def _conclude(self) -> None:
        error, self._error = self._error, None
        if isinstance(error, Refused):
            raise error
        if isinstance(error, httpx.TimeoutException | httpcore.TimeoutException):
            self._cut_short(Cause.TIMEOUT)
        elif error:
            method, url, *_ = self.hops[-1].message if self.hops else self.message
            self.cause = Cause.ERROR
            self.problem = f"{method} {url} failed: {str(error) or type(error).__name__}"
        elif self.reading.fault:
            self._cut_short(self.reading.fault)

    def _cut_short(self, cause: Cause) -> None:
        self.cause, self.problem = cause, problem(cause, self._limits)

    def _abandon(self) -> None:
        self._is_abandoned = True
        if connection := self._connection:
            connection.sever()

    def _work(self) -> None:
        try:
            self._follow()
        except Exception as error:
            self._error = error
        finally:
            self._done.release()

    def _follow(self) -> None:
        message = self.message
        for _ in range(MOST_REDIRECTS + 1):
            with self._answer_to(message) as answer:
                following = message.follows and redirected(self.message, message, answer)
                if not following:
                    return self._read(message, answer)
            message = following
        raise httpx.TooManyRedirects(f"there are more than {MOST_REDIRECTS} redirects")

    def _read(self, message: Message, answer: httpx.Response) -> None:
        self._show(b"%d\n" % answer.status_code)
        if message.is_websocket and answer.status_code == 101:
            socket = WebSocket(answer, self._limits.seconds)
            self.reading.read_messages(socket, message.payload.messages)
        else:
            self.reading.read_body(answer)

    @contextmanager
    def _answer_to(self, message: Message) -> Iterator[httpx.Response]:
        pool, jar, environment, _ = self._client
        route = route_to(origin_of(message.url), environment, message.directory, message.identity)
        with ExitStack() as stack:
            request = self._request(message, stack)
            self._learn_secrets(request.headers)
            self.hops.append(Hop(message, route, request))
            self._connection, give_back = pool.take(route)
            connection = self._connection
            stack.callback(give_back)
            stack.callback(setattr, self, "_connection", None)
            answer = stack.enter_context(closing(connection.send(request, self._sending)))
            self._learn_secrets(answer.headers)
            if jar is not None and "set-cookie" in answer.headers and not self._is_abandoned:
                jar.extract_cookies(answer)
            self.hops[-1] = Hop(message, route, request, answer)
            yield answer

    def _request(self, message: Message, files: ExitStack) -> httpx.Request:
        named = {name.lower() for name, _ in message.headers}
        usual = _USUAL_HEADERS + handshake_headers() if message.is_websocket else _USUAL_HEADERS
        headers = [
            *(header for header in usual if header[0].lower() not in named),
            *message.headers,
        ]
        request = httpx.Request(
            message.method,
            message.url,
            headers=[(as_bytes(name), as_bytes(value)) for name, value in headers if value],
            extensions={"timeout": httpx.Timeout(self._limits.seconds).as_dict()},
            **message.payload.opened(files, message.directory),
        )
        if message.payload.size(message.directory) <= KEPT_BYTES:
            request.read()
        if self._client.jar and "cookie" not in named:
            self._client.jar.set_cookie_header(request)
        return request

    def _learn_secrets(self, headers: httpx.Headers) -> None:
        for name, value in credentials_in(headers.multi_items()):
            self._client.hide(name, value)

    def _go_on(self) -> None:
        if self._is_abandoned:
            raise httpx.RequestError("the request was given up")

    def _sending(self) -> None:
        self._go_on()
        self.has_started = True

    def _show(self, piece: bytes) -> None:
        self._go_on()
        if self._limits.on_output:
            self._limits.on_output(0, piece)
