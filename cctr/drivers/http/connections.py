"""The connections of a suite: their routes, their sockets, and the pool that keeps them open.

They speak HTTP/1.1, and use no proxy for this machine. A client certificate's key has no
passphrase, and may stand in the same file.
"""

import ipaddress
import os
import re
import socket
import ssl
import threading
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, NoReturn, TypeVar

import httpcore
import httpx

from cctr.model.observation import Cause, Refused
from cctr.process.child import Limits

Result = TypeVar("Result")

_SLICE_SECONDS = 0.05
_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "TRACE"})
# Servers close an idle connection after as little as two seconds, and a request that crosses
# that closing is lost. A server with one thread serves nobody else until the connection is closed.
_IDLE_SECONDS = 1.25
_SWEEP_SECONDS = 0.25


class Origin(NamedTuple):
    """A scheme, host and port. The port is None if it is the scheme's own."""

    scheme: str
    host: str
    port: int | None


def origin_of(url: httpx.URL) -> Origin:
    return Origin(url.scheme, url.host, url.port)


@lru_cache(maxsize=64)
def is_local(host: str) -> bool:
    """Whether a host is this machine."""
    if host.rpartition(".")[2] == "localhost":
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


class Trust(NamedTuple):
    """The files that a TLS connection is made with, each by its full path or empty."""

    authorities: str
    directory: str
    certificate: str
    key: str


class Route(NamedTuple):
    """An origin, with the proxy and the TLS files by which it is reached."""

    origin: Origin
    proxy: str
    trust: Trust | None


def route_to(
    origin: Origin, environment: Mapping[str, str], directory: str, identity: tuple[str, str] | None
) -> Route:
    """The route to an origin. `identity` is a certificate and key, as paths from `directory`."""
    proxy = _proxy(origin, environment)
    if origin.scheme != "https" and not proxy.startswith("https:"):
        return Route(origin, proxy, None)
    paths = []
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        path = environment.get(name) or os.environ.get(name, "")
        # The caller's own path starts where the caller stands.
        is_own = not path or path == os.environ.get(name)
        paths.append(path if is_own else os.path.join(directory, path))
    paths += [os.path.join(directory, path) for path in identity] if identity else ["", ""]
    return Route(origin, proxy, Trust(*paths))


def _proxy(origin: Origin, environment: Mapping[str, str]) -> str:
    """The URL of the proxy that the environment names for an origin. This machine has none."""

    def variable(kind: str) -> str:
        return environment.get(f"{kind}_proxy", environment.get(f"{kind.upper()}_PROXY", ""))

    if is_local(origin.host) or not (proxy := variable(origin.scheme) or variable("all")):
        return ""
    exempt = [entry.strip().rpartition("://")[2] for entry in variable("no").split(",")]
    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    port = origin.port or (443 if origin.scheme == "https" else 80)
    if "*" in exempt or bypass(f"{origin.host}:{port}", {"no": ",".join(exempt)}):
        return ""
    if any(_is_in_range(origin.host, entry) for entry in exempt):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_range(host: str, entry: str) -> bool:
    """Whether a host is an address within a range such as 10.0.0.0/8. No name is looked up."""
    try:
        addresses = ipaddress.ip_network(re.sub(r"[][]", "", entry), strict=False)
        return ipaddress.ip_address(host) in addresses
    except ValueError:
        return False


def tls_context(trust: Trust | None) -> ssl.SSLContext:
    if trust is None:
        # This one trusts nobody, and spares a plain request the time to load every authority.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if trust.authorities or trust.directory:
            context = ssl.create_default_context(
                cafile=trust.authorities or None, capath=trust.directory or None
            )
        else:
            context = httpx.create_ssl_context(trust_env=False)
    except OSError as error:
        raise Refused(f"SSL_CERT_FILE {trust.authorities} cannot be used: {error}") from None
    if trust.certificate:
        context.load_cert_chain(trust.certificate, trust.key, "")
    return context


def check_identity(certificate: str, key: str, directory: str) -> None:
    """Refuse files that are not a certificate and its key."""

    def refuse_passphrase() -> NoReturn:
        raise Refused(f"the key '{key}' needs a passphrase, and %cert takes a plain key")

    paths = os.path.join(directory, certificate), os.path.join(directory, key)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(*paths, refuse_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise Refused(f"'{key}' is not the key of the certificate '{certificate}'") from None
        cause = f"'{certificate}' and '{key}' are not a certificate and its key in PEM form"
        raise Refused(f"{cause}: {error}") from None


class GivenUp(Exception):
    """Raised when a request runs out of time or of room for output, or is interrupted."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def in_background(work: Callable[[], None]) -> None:
    try:
        threading.Thread(target=work, daemon=True).start()
    except RuntimeError as error:
        raise Refused(f"the request cannot be sent: {error}") from None


class RequestDeadline:
    """The time that one request has, with its redirects. `has_sent` is set by its first byte."""

    def __init__(self, limits: Limits) -> None:
        self._alarm = limits.alarm
        self._end = time.monotonic() + limits.seconds
        self.has_sent = False

    def left(self) -> float:
        if self._alarm.is_set:
            raise GivenUp(Cause.INTERRUPT)
        if (left := self._end - time.monotonic()) <= 0:
            raise GivenUp(Cause.TIMEOUT)
        return left

    def slice(self) -> float:
        return min(self.left(), _SLICE_SECONDS)

    def aside(self, call: Callable[..., Result]) -> Result:
        """Make a call that cannot be interrupted, on a thread that can be left behind."""
        outcomes: SimpleQueue[Result | Exception] = SimpleQueue()
        # The call's own timeout only ends a thread that was left behind.
        seconds = self.left() + 1

        def work() -> None:
            try:
                outcomes.put(call(timeout=seconds))
            except Exception as error:
                outcomes.put(error)

        in_background(work)
        while True:
            with suppress(Empty):
                if isinstance(outcome := outcomes.get(timeout=self.slice()), Exception):
                    raise outcome
                return outcome


class Network(httpcore.NetworkBackend):
    """Opens sockets whose every wait ends at `deadline`, which the current request sets."""

    def __init__(self, deadline: RequestDeadline) -> None:
        self.deadline = deadline
        self.connects = 0

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        self.connects += 1
        connect = partial(httpcore.SyncBackend().connect_tcp, host, port)
        return _TimedSocket(self.deadline.aside(connect), self)


class _TimedSocket(httpcore.NetworkStream):
    """A socket that obeys the deadline. If it `is_tunnelled`, it is TLS within TLS to a proxy."""

    def __init__(
        self, stream: httpcore.NetworkStream, network: Network, is_tunnelled: bool = False
    ) -> None:
        self._is_tunnelled = is_tunnelled
        self._stream = stream
        self._network = network
        self._socket: socket.socket = stream.get_extra_info("socket")

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if timeout is not None:
            return self._stream.read(max_bytes, timeout)
        while True:
            with suppress(httpcore.ReadTimeout):
                return self._stream.read(max_bytes, self._network.deadline.slice())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not buffer:
            return
        deadline, rest = self._network.deadline, memoryview(buffer)
        deadline.has_sent = True
        if self._is_tunnelled:
            deadline.aside(partial(self._stream.write, buffer))
            return
        # The library's own write would not say how much it had sent when a slice ran out.
        while rest:
            try:
                self._socket.settimeout(deadline.slice())
                rest = rest[self._socket.send(rest) :]
            except TimeoutError:
                continue
            except OSError as error:
                raise httpcore.WriteError(error) from None

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        is_tunnelled = isinstance(self._socket, ssl.SSLSocket)
        shake_hands = partial(self._stream.start_tls, ssl_context, server_hostname)
        return _TimedSocket(self._network.deadline.aside(shake_hands), self._network, is_tunnelled)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


class Connection:
    """One connection along a route. It opens again if it was closed.

    It is httpx's own transport but for the network, which httpx does not let a caller choose.
    """

    def __init__(self, route: Route, context: ssl.SSLContext, deadline: RequestDeadline) -> None:
        self.network = Network(deadline)
        self._core = httpcore.ConnectionPool(
            context,
            _core_proxy(route) if route.proxy else None,
            max_connections=1,
            network_backend=self.network,
        )
        self._is_doubtful = False
        self.idle_since = 0.0

    def send(self, request: httpx.Request) -> httpx.Response:
        """Send a request. A safe one is sent again if a kept connection gave no answer."""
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
    """The body of a response, in the form that httpx reads."""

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


def _core_proxy(route: Route) -> httpcore.Proxy:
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
    def lend(self, route: Route, deadline: RequestDeadline) -> Iterator[Connection]:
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
