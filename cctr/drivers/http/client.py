"""Send a request, on connections that last for the suite."""

import ipaddress
import os
import ssl
import threading
import time
from collections.abc import Mapping
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from cctr._version import VERSION
from cctr.drivers.http.message import Message
from cctr.drivers.output import clean, problem, visible
from cctr.model.observation import Cause, JsonText, Observation, Refused
from cctr.process.child import Limits

_SLICE_SECONDS = 0.05


class _Route(NamedTuple):
    """What a connection depends on. A proxy cannot reach a service that `is_local`."""

    is_local: bool
    is_secure: bool
    authorities: str | None


class Connections:
    def __init__(self) -> None:
        self.cookies = httpx.Cookies().jar
        self._workers: dict[_Route, _Worker] = {}

    def send(self, message: Message, environment: Mapping[str, str], limits: Limits) -> Observation:
        route = _route(message.url, environment)
        if route not in self._workers:
            self._workers[route] = _Worker(self._client(route))
        worker, exchange = self._workers[route], _Exchange(message, limits)
        worker.exchanges.put(exchange)
        deadline = time.monotonic() + limits.seconds
        while not limits.alarm.is_set and (left := deadline - time.monotonic()) > 0:
            try:
                return worker.answers.get(timeout=min(left, _SLICE_SECONDS))
            except Empty:
                continue
        exchange.is_abandoned = True
        self._workers.pop(route).dismiss()
        return exchange.cut_short(Cause.INTERRUPT if limits.alarm.is_set else Cause.TIMEOUT)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].dismiss()

    def _client(self, route: _Route) -> httpx.Client:
        try:
            return httpx.Client(
                cookies=self.cookies,
                headers={"User-Agent": f"cctr/{VERSION}"},
                trust_env=not route.is_local,
                verify=_trust(route),
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            raise Refused(f"the proxy in the environment cannot be used: {error}") from None


def answered(status: int, headers: dict[str, str], body: str, ms: int) -> Observation:
    def response(seen: Observation) -> dict[str, object]:
        text = seen.written
        return {
            "status": seen.head,
            "headers": headers,
            "text": text,
            "ms": ms,
            "json": JsonText(text),
        }

    output = f"{status}\n{visible(body)}".rstrip("\n")
    return Observation(output, head=status, body=body, channels={"response": response})


def _route(url: str, environment: Mapping[str, str]) -> _Route:
    scheme, _, rest = url.lower().partition("://")
    authorities = environment.get("SSL_CERT_FILE") if scheme == "https" else None
    if authorities and authorities != os.environ.get("SSL_CERT_FILE"):
        authorities = os.path.join(environment["CCTR_WORK_DIR"], authorities)
    return _Route(_is_local(rest.partition("/")[0]), scheme == "https", authorities)


@lru_cache(maxsize=64)
def _is_local(authority: str) -> bool:
    try:
        host = urlsplit(f"//{authority}").hostname or ""
        if host.rpartition(".")[2] == "localhost":
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def _trust(route: _Route) -> ssl.SSLContext:
    if not route.is_secure:
        # This one trusts nobody, and spares a plain request the time to load every authority.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if route.authorities:
            return ssl.create_default_context(cafile=route.authorities)
        return httpx.create_ssl_context()
    except OSError as error:
        raise Refused(f"SSL_CERT_FILE {route.authorities} cannot be used: {error}") from None


class _Exchange:
    """One request, and as much of its answer as has come."""

    def __init__(self, message: Message, limits: Limits) -> None:
        self.message = message
        self.limits = limits
        self.is_abandoned = False
        self._status_line = b""
        self._content = bytearray()

    def carry_out(self, client: httpx.Client) -> Observation:
        try:
            return self._read(client)
        except httpx.TimeoutException:
            return self.cut_short(Cause.TIMEOUT)
        except Exception as error:
            method, url, *_ = self.message
            cause = f"{method} {url} failed: {str(error) or type(error).__name__}"
            return self.cut_short(Cause.ERROR)._replace(problem=cause)

    def cut_short(self, cause: Cause) -> Observation:
        output = clean(self._status_line + self._content).rstrip("\n")
        return Observation(output, None, cause, problem(cause, self.limits))

    def _read(self, client: httpx.Client) -> Observation:
        method, url, headers, body = self.message
        started = time.monotonic()
        with client.stream(
            method, url, headers=headers, content=body or None, timeout=self.limits.seconds
        ) as answer:
            self._status_line = b"%d\n" % answer.status_code
            self._stream(self._status_line)
            for piece in answer.iter_bytes():
                self._content += piece
                if self.is_abandoned or len(self._content) > self.limits.max_output:
                    return self.cut_short(Cause.LIMIT)
                self._stream(piece)
        ms = round((time.monotonic() - started) * 1000)
        text = self._content.decode(answer.encoding or "utf-8", "backslashreplace")
        self._content = bytearray()
        return answered(answer.status_code, dict(answer.headers), text, ms)

    def _stream(self, piece: bytes) -> None:
        if self.limits.on_output and not self.is_abandoned:
            self.limits.on_output(0, piece)


class _Worker:
    """A blocked request cannot be interrupted, so it runs on a thread that can be left behind."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self.exchanges: SimpleQueue[_Exchange | None] = SimpleQueue()
        self.answers: SimpleQueue[Observation] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def dismiss(self) -> None:
        self.exchanges.put(None)
        self._client.close()

    def _serve(self) -> None:
        while exchange := self.exchanges.get():
            self.answers.put(exchange.carry_out(self._client))
