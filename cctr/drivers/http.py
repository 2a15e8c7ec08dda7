"""Send a request, on connections that last for the suite."""

import ssl
import threading
import time
from collections.abc import Mapping
from queue import Empty, SimpleQueue

import httpx

from cctr._version import VERSION
from cctr.drivers.http_request import Message
from cctr.drivers.output import problem, visible
from cctr.model.observation import Cause, Observation, Response
from cctr.process.child import Limits

_SLICE_SECONDS = 0.05
# A proxy cannot reach a service on this machine.
_DIRECT = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))


class HttpDriver:
    def __init__(self) -> None:
        self._cookies = httpx.Cookies().jar
        self._worker: _Worker | None = None

    def send(self, message: Message, environment: Mapping[str, str], limits: Limits) -> Observation:
        authorities = environment.get("SSL_CERT_FILE")
        if self._worker is None or self._worker.authorities != authorities:
            self.close()
            self._worker = _Worker(
                authorities,
                httpx.Client(
                    cookies=self._cookies,
                    headers={"User-Agent": f"cctr/{VERSION}"},
                    mounts=_DIRECT,
                    verify=ssl.create_default_context(cafile=authorities) if authorities else True,
                ),
            )
        self._worker.jobs.put((message, limits))
        deadline = time.monotonic() + limits.seconds
        while not limits.alarm.is_set and (left := deadline - time.monotonic()) > 0:
            try:
                return self._worker.answers.get(timeout=min(left, _SLICE_SECONDS))
            except Empty:
                continue
        self.close()
        cause = Cause.INTERRUPT if limits.alarm.is_set else Cause.TIMEOUT
        return Observation(cut_short=cause, problem=problem(cause, limits))

    def forget_cookies(self) -> None:
        self._cookies.clear()

    def close(self) -> None:
        if self._worker:
            self._worker.dismiss()
            self._worker = None


class _Worker:
    """A blocked request cannot be interrupted, so it runs on a thread that can be left behind."""

    def __init__(self, authorities: str | None, client: httpx.Client) -> None:
        self.authorities = authorities
        self.client = client
        self.jobs: SimpleQueue[tuple[Message, Limits] | None] = SimpleQueue()
        self.answers: SimpleQueue[Observation] = SimpleQueue()
        self.dismissed = False
        threading.Thread(target=self.serve, daemon=True).start()

    def dismiss(self) -> None:
        self.dismissed = True
        self.jobs.put(None)
        self.client.close()

    def serve(self) -> None:
        while job := self.jobs.get():
            try:
                self.answers.put(self.exchange(*job))
            except httpx.TimeoutException:
                self.answers.put(
                    Observation("", None, Cause.TIMEOUT, problem(Cause.TIMEOUT, job[1]))
                )
            except Exception as error:
                cause = f"{job[0].method} {job[0].url} failed: {error or type(error).__name__}"
                self.answers.put(Observation("", None, Cause.ERROR, cause))

    def exchange(self, message: Message, limits: Limits) -> Observation:
        method, url, headers, body = message
        started, content = time.monotonic(), bytearray()
        with self.client.stream(
            method, url, headers=headers, content=body or None, timeout=limits.seconds
        ) as answer:
            self.stream(limits, b"%d\n" % answer.status_code)
            for piece in answer.iter_bytes():
                content += piece
                if self.dismissed or len(content) > limits.max_output:
                    return Observation("", None, Cause.LIMIT, problem(Cause.LIMIT, limits))
                self.stream(limits, piece)
        ms = round((time.monotonic() - started) * 1000)
        text = content.decode(answer.encoding or "utf-8", "backslashreplace")
        del content
        output = f"{answer.status_code}\n{visible(text)}".rstrip("\n")
        return Observation(
            output, response=Response(answer.status_code, dict(answer.headers), text, ms)
        )

    def stream(self, limits: Limits, piece: bytes) -> None:
        if limits.on_output and not self.dismissed:
            limits.on_output(0, piece)
