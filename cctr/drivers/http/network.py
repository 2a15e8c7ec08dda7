"""Sockets whose every wait ends at a case's deadline, or when the run is interrupted."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import httpcore

from cctr.model.observation import Cause, Refused
from cctr.process.child import Limits

Result = TypeVar("Result")

_SLICE_SECONDS = 0.05


class GivenUp(Exception):
    """The time or the room for output is used up, or the run was interrupted."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def in_background(work: Callable[[], None]) -> None:
    try:
        threading.Thread(target=work, daemon=True).start()
    except RuntimeError as error:
        raise Refused(f"the request cannot be sent: {error}") from None


class Deadline:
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
    """The way out for one connection. Whoever uses the connection sets `deadline`."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self.connects = 0

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore.NetworkStream:
        self.connects += 1
        connect = partial(httpcore.SyncBackend().connect_tcp, host, port)
        return _Stream(self.deadline.aside(connect), self)


class _Stream(httpcore.NetworkStream):
    """If it `is_tunnelled`, it is TLS within the TLS to a proxy, and has no socket of its own."""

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
        return _Stream(self._network.deadline.aside(shake_hands), self._network, is_tunnelled)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()
