"""Send a request, follow its redirects and read its answer."""

import os
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import NamedTuple

import httpcore
import httpx

from cctr._version import VERSION
from cctr.drivers.http.addresses import origin_of
from cctr.drivers.http.connections import Pool
from cctr.drivers.http.decoding import ACCEPTED
from cctr.drivers.http.message import Message
from cctr.drivers.http.network import Deadline, GivenUp
from cctr.drivers.http.payload import KEPT_BYTES
from cctr.drivers.http.reading import Extent, Reading
from cctr.drivers.http.redirects import MOST_REDIRECTS, redirected
from cctr.drivers.http.routes import Route, route_to
from cctr.drivers.http_text import as_bytes
from cctr.drivers.output import problem
from cctr.model.observation import Cause, Refused
from cctr.process.child import Limits
from cctr.syntax.credentials import credentials_in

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


def _handshake_headers() -> list[tuple[str, str]]:
    return [
        ("Connection", "Upgrade"),
        ("Upgrade", "websocket"),
        ("Sec-WebSocket-Version", "13"),
        ("Sec-WebSocket-Key", b64encode(os.urandom(16)).decode()),
    ]


class Transfer:
    """One request with its redirects. `cause` and `problem` say if it did not end as it should."""

    def __init__(self, message: Message, client: Client, extent: Extent, limits: Limits) -> None:
        self.message = message
        self.extent = extent
        self._client = client
        self._limits = limits
        self.deadline = Deadline(limits)
        self.hops: list[Hop] = []
        self.reading = Reading(extent, self._show)
        self.seconds = 0.0
        self.cause: Cause | None = None
        self.problem = ""

    def run(self) -> None:
        """Raises Refused if the request cannot be sent as it is written."""
        try:
            self._follow()
        except Refused:
            raise
        except GivenUp as given_up:
            self.cause, self.problem = given_up.cause, problem(given_up.cause, self._limits)
        # The libraries' errors have no common base.
        except Exception as error:
            self.cause, self.problem = Cause.ERROR, self._explained(error)

    def _explained(self, error: Exception) -> str:
        message = self.hops[-1].message if self.hops else self.message
        text = f"{message.method} {message.address} failed: {str(error) or type(error).__name__}"
        is_dropped = isinstance(error, httpcore.ReadError | httpcore.RemoteProtocolError)
        # In TLS 1.3, a server that wants another certificate may just close the connection.
        if is_dropped and message.url.scheme == "https" and not self.hops[-1].answer:
            return f"{text} (if the server asks for a client certificate, see %cert)"
        return text

    def _follow(self) -> None:
        message: Message | None = self.message
        while message:
            if len(self.hops) > MOST_REDIRECTS:
                raise httpx.TooManyRedirects(f"there are more than {MOST_REDIRECTS} redirects")
            message = self._hop(message)

    def _hop(self, message: Message) -> Message | None:
        """Send one request. The result is the next one, if it is redirected."""
        pool, jar, environment, _ = self._client
        route = route_to(origin_of(message.url), environment, message.directory, message.identity)
        with ExitStack() as files, pool.lend(route, self.deadline) as connection:
            request = self._request(message, files)
            self._learn_secrets(request.headers.multi_items())
            self.hops.append(Hop(message, route, request))
            started = time.monotonic()
            with closing(connection.send(request)) as answer:
                self.hops[-1] = Hop(message, route, request, answer)
                self._learn_secrets(headers := answer.headers.multi_items())
                if jar is not None and "set-cookie" in dict(headers):
                    jar.extract_cookies(answer)
                following = redirected(self.message, message, answer) if message.follows else None
                if not following:
                    self._read(message, answer)
                self.seconds += time.monotonic() - started
        return following

    def _read(self, message: Message, answer: httpx.Response) -> None:
        self._show(b"%d\n" % answer.status_code)
        if message.is_websocket and answer.status_code == 101:
            # Few runs open one, and its library takes long to import.
            from cctr.drivers.http.websocket import WebSocket

            self.reading.read_messages(WebSocket(answer), message.payload.messages)
        else:
            self.reading.read_body(answer)

    def _request(self, message: Message, files: ExitStack) -> httpx.Request:
        named = {name.lower() for name, _ in message.headers}
        usual = _USUAL_HEADERS + (_handshake_headers() if message.is_websocket else [])
        headers = [header for header in usual if header[0].lower() not in named]
        headers += message.headers
        request = httpx.Request(
            message.method,
            message.url,
            headers=[(as_bytes(name), as_bytes(value)) for name, value in headers if value],
            **message.payload.opened(files, message.directory),
        )
        if message.payload.size(message.directory) <= KEPT_BYTES:
            request.read()
        if self._client.jar and "cookie" not in named:
            self._client.jar.set_cookie_header(request)
        return request

    def _learn_secrets(self, headers: list[tuple[str, str]]) -> None:
        for name, value in credentials_in(headers):
            self._client.hide(name, value)

    def _show(self, piece: bytes) -> None:
        if self._limits.on_output:
            self._limits.on_output(0, piece)
