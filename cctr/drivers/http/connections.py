"""The connections that a suite keeps open, and the threads that use them."""

import os
import socket
import ssl
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

import httpx

from cctr.drivers.http.routes import Route, tls_context
from cctr.model.observation import Refused

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE"})
# Servers close an idle connection after as little as two seconds, and a request that crosses
# that closing is lost.
_LIMITS = httpx.Limits(max_connections=1, keepalive_expiry=1.5)


class Connection:
    """One connection along a route. It opens again if it was closed."""

    def __init__(self, route: Route, context: ssl.SSLContext) -> None:
        try:
            self._transport = httpx.HTTPTransport(
                context, proxy=route.proxy or None, limits=_LIMITS
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            raise Refused(f"the proxy in the environment cannot be used: {error}") from None
        self._socket: socket.socket | None = None
        self._is_new = True
        self._is_doubtful = False
        self.is_severed = False

    def send(self, request: httpx.Request, on_sending: Callable[[], None]) -> httpx.Response:
        """Only a safe request is sent again, and only if a kept connection gave no answer.

        `on_sending` is called just before the first byte goes out, and may raise to prevent that.
        """
        is_safe = request.method in _SAFE_METHODS
        if self._is_doubtful and not is_safe:
            self.close()
        request.extensions["trace"] = partial(self._trace, on_sending)
        self._is_new = False
        try:
            answer = self._transport.handle_request(request)
        except (httpx.RemoteProtocolError, httpx.ReadError):
            if self._is_new or not is_safe:
                raise
            answer = self._transport.handle_request(request)
        # Many a server closes the connection after an error of its own, without saying so.
        self._is_doubtful = answer.status_code >= 500
        answer.request = request
        return answer

    def sever(self) -> None:
        """End what another thread is sending or reading here."""
        self.is_severed = True
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._transport.close()

    def _trace(self, on_sending: Callable[[], None], event: str, about: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._is_new = True
            self._socket = about["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_headers.started"):
            on_sending()


class Pool:
    """Idle connections and threads, for the cases of a suite. Several may use it at once."""

    def __init__(self) -> None:
        self._idle: dict[tuple[Route, ssl.SSLContext], list[Connection]] = defaultdict(list)
        self._contexts: dict[object, ssl.SSLContext] = {}
        self._threads: list[SimpleQueue[Callable[[], None] | None]] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def take(self, route: Route) -> tuple[Connection, Callable[[], None]]:
        """A connection, and the function that gives it back."""
        # A case may write a new certificate over the old one.
        files = route.trust, tuple(map(_version, route.trust or ()))
        with self._lock:
            if files not in self._contexts:
                self._contexts[files] = tls_context(route.trust)
            idle = self._idle[route, self._contexts[files]]
            connection = idle.pop() if idle else Connection(route, self._contexts[files])

        def give_back() -> None:
            with self._lock:
                if self._is_closed or connection.is_severed:
                    connection.close()
                else:
                    idle.append(connection)

        return connection, give_back

    def start(self, work: Callable[[], None]) -> None:
        """Looking up a host cannot be interrupted, so work is done where it can be left behind."""
        with self._lock:
            inbox = self._threads.pop() if self._threads else None
        if inbox is None:
            inbox = SimpleQueue()
            try:
                threading.Thread(target=self._serve, args=[inbox], daemon=True).start()
            except RuntimeError as error:
                raise Refused(f"the request cannot be sent: {error}") from None
        inbox.put(work)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for inbox in self._threads:
                inbox.put(None)
            for idle in self._idle.values():
                for connection in idle:
                    connection.close()

    def _serve(self, inbox: SimpleQueue[Callable[[], None] | None]) -> None:
        while work := inbox.get():
            work()
            del work
            with self._lock:
                if self._is_closed:
                    return
                self._threads.append(inbox)


def _version(path: str) -> tuple[int, int] | None:
    try:
        about = os.stat(path)
    except (OSError, ValueError):
        return None
    return about.st_mtime_ns, about.st_size
