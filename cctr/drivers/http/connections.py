"""The connections that a suite keeps open."""

import os
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import httpcore
import httpx

from cctr.drivers.http.network import Deadline, Network, in_background
from cctr.drivers.http.routes import Route, tls_context
from cctr.model.observation import Refused

_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE"})
# Servers close an idle connection after as little as two seconds, and a request that crosses
# that closing is lost. A server with one thread serves nobody else until the connection is closed.
_IDLE_SECONDS = 1.25
_SWEEP_SECONDS = 0.25


class Connection:
    """One connection along a route. It opens again if it was closed.

    It is httpx's own transport but for the network, which httpx does not let a caller choose.
    """

    def __init__(self, route: Route, context: ssl.SSLContext, deadline: Deadline) -> None:
        self.network = Network(deadline)
        self._core = httpcore.ConnectionPool(
            context,
            _proxy(route) if route.proxy else None,
            max_connections=1,
            network_backend=self.network,
        )
        self._is_doubtful = False
        self.idle_since = 0.0

    def send(self, request: httpx.Request) -> httpx.Response:
        """Only a safe request is sent again, and only if a kept connection gave no answer."""
        is_safe = request.method in _SAFE_METHODS
        if self._is_doubtful and not is_safe:
            self.close()
        connects = self.network.connects
        try:
            answer = self._exchange(request)
        except (httpcore.RemoteProtocolError, httpcore.ReadError):
            if self.network.connects > connects or not is_safe:
                raise
            answer = self._exchange(request)
        # Many a server closes without saying so, after its own error or a body that it refused.
        self._is_doubtful = answer.status_code >= 500 or (
            answer.status_code >= 400 and request.headers.get("content-length", "0") != "0"
        )
        return answer

    def close(self) -> None:
        self._core.close()

    def _exchange(self, request: httpx.Request) -> httpx.Response:
        assert isinstance(request.stream, httpx.SyncByteStream)
        sent = httpcore.Request(
            request.method,
            _core_url(request.url),
            headers=request.headers.raw,
            content=request.stream,
        )
        got = self._core.handle_request(sent)
        return httpx.Response(
            got.status,
            headers=got.headers,
            stream=_Body(got),
            extensions=got.extensions,
            request=request,
        )


class _Body(httpx.SyncByteStream):
    def __init__(self, response: httpcore.Response) -> None:
        self._response = response

    def __iter__(self) -> Iterator[bytes]:
        return self._response.iter_stream()

    def close(self) -> None:
        self._response.close()


def _core_url(url: httpx.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )


def _proxy(route: Route) -> httpcore.Proxy:
    try:
        proxy = httpx.Proxy(route.proxy)
    except (ValueError, httpx.InvalidURL) as error:
        raise Refused(f"the proxy in the environment cannot be used: {error}") from None
    # The client certificate is not for the proxy.
    trust = route.trust and route.trust._replace(certificate="")
    context = tls_context(trust) if proxy.url.scheme == "https" else None
    return httpcore.Proxy(_core_url(proxy.url), proxy.raw_auth, ssl_context=context)


class Pool:
    """The idle connections of a suite. Several of its cases may use it at once."""

    def __init__(self) -> None:
        self._idle: dict[tuple[Route, ssl.SSLContext], list[Connection]] = defaultdict(list)
        self._contexts: dict[object, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        in_background(self._sweep)

    @contextmanager
    def lend(self, route: Route, deadline: Deadline) -> Iterator[Connection]:
        # A case may write a new certificate over the old one.
        files = route.trust and (route.trust, *map(_version, route.trust))
        with self._lock:
            if files not in self._contexts:
                self._contexts[files] = tls_context(route.trust)
            context = self._contexts[files]
            idle = self._idle[route, context]
            connection = idle.pop() if idle else Connection(route, context, deadline)
        connection.network.deadline = deadline
        try:
            yield connection
        finally:
            connection.idle_since = time.monotonic()
            with self._lock:
                idle.append(connection)

    def close(self) -> None:
        self._closed.set()
        self._close_idle(0)

    def _sweep(self) -> None:
        while not self._closed.wait(_SWEEP_SECONDS):
            self._close_idle(_IDLE_SECONDS)

    def _close_idle(self, seconds: float) -> None:
        with self._lock:
            for idle in self._idle.values():
                while idle and time.monotonic() - idle[0].idle_since >= seconds:
                    idle.pop(0).close()


def _version(path: str) -> tuple[int, int] | None:
    try:
        about = os.stat(path)
    except (OSError, ValueError):
        return None
    return about.st_mtime_ns, about.st_size
