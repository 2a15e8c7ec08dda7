"""The driver of services: commands that keep running, and the signs that one is ready.

A shorter `%timeout` or `--timeout` also cuts the wait of `within` short.
"""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable

from cctr.directives.families.services import READY, SERVICE, Ready, tcp_address
from cctr.directives.families.timing import TIMEOUT
from cctr.drivers.output import clean, skip_reason
from cctr.drivers.protocol import Service, Task
from cctr.drivers.search import finder
from cctr.drivers.shell.fresh import FreshShell
from cctr.drivers.shell.launching import command_of
from cctr.drivers.shell.observer import NOT_RUNNABLE
from cctr.model.limits import show_duration, show_size
from cctr.model.observation import Cause, Filled, Observation, Refused, plain
from cctr.model.source import Invalid
from cctr.process.child import Limits, start
from cctr.process.stopping import signal_name, stop_session

_WATCH_SECONDS = 0.05
_LINE_BYTES = 1 << 16
# Without `%ready`, a service that is still there after this long counts as started.
_SETTLING_SECONDS = 0.2


def observe(task: Task, limits: Limits) -> Observation:
    name = task.case.settings[SERVICE]
    namesakes = task.namesakes(name)
    for other in namesakes:
        if other.starter is task:
            # An earlier attempt of this very case started it.
            other.stop()
        elif other.is_running:
            raise Refused(f"a service '{name}' is running already; stop it with %stop")
    service = Program(task, task.log_path(name), limits.max_output)
    task.adopt(service)
    seen = service.start(task)
    if limits.on_output and seen.output:
        limits.on_output(0, seen.output.encode())
    return seen


class Program:
    """A service that is a process. Its log is a file, so that it can outlive a killed runner."""

    def __init__(self, task: Task, log: str, max_output: int) -> None:
        self.name = task.case.settings[SERVICE]
        self.log = log
        self.starter: Task | None = task
        self.command = command_of(task, task.case.command)
        self.max_output = max_output
        self.process: subprocess.Popen[bytes] | None = None
        self.log_start = self.pid = 0
        self._shell = FreshShell(self.command)
        self._flooded = False

    @property
    def is_running(self) -> bool:
        return self.process is not None

    def value(self) -> str:
        return json.dumps({"pid": self.pid, "log": self.log})

    def start(self, task: Task) -> Observation:
        assert self.starter
        timeout, task = task.case.settings[TIMEOUT], self.starter.on_behalf_of(task)
        if problem := answers_already(task):
            return Observation(cut_short=Cause.ERROR, problem=problem, has_started=False)
        self._launch()
        task.announce(self, self.pid)
        cause: Cause | None = Cause.ERROR
        try:
            cause, problem = self._await_ready(task, task.limits(timeout))
        finally:
            status = self.status()
            if cause:
                self.stop()
        output = self.logged()
        guard = skip_reason(output) if cause and status and status > 0 else None
        has_started = not (cause and status in NOT_RUNNABLE)
        return Observation(output, None, cause, problem, guard, has_started=has_started)

    def _launch(self) -> None:
        self._shell.close()
        self._shell = FreshShell(self.command)
        launch = self._shell.launch()
        with open(self.log, "ab") as log:
            self.log_start = log.tell()
            self.process = start(launch, subprocess.DEVNULL, log.fileno(), log.fileno())
        self.pid, self._flooded = self.process.pid, False
        threading.Thread(target=self._watch, args=[self.process], daemon=True).start()

    def _await_ready(self, task: Task, limits: Limits) -> tuple[Cause | None, str]:
        ready, subject, obstacle = task.case.settings[READY], f"the service '{self.name}'", ""
        if ready is None:
            limits.alarm.sleep(_SETTLING_SECONDS)
        seconds = min(ready.seconds if ready else _SETTLING_SECONDS, limits.seconds)
        probe = probe_of(ready, self, task) if ready else lambda _: ""
        with task.pacing(f"{subject} to be ready", seconds, longest=0.2) as pacing:
            while True:
                latest = probe(max(pacing.left(), 0.05))
                # The try that the deadline cut short says less than the one before it.
                obstacle = latest if pacing.left() > 0 else obstacle or latest
                if death := self.fault():
                    return Cause.ERROR, f"{subject} {death} before it was ready"
                if not latest:
                    return None, ""
                if not pacing.pause():
                    break
        if pacing.must_stop():
            return Cause.INTERRUPT, "interrupted"
        return Cause.TIMEOUT, f"{subject} was not ready within {show_duration(seconds)}: {obstacle}"

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while self.process is process and process.returncode is None:
            if self.log_size() - self.log_start > self.max_output:
                self._flooded = True
                stop_session(process.pid, signal.SIGKILL)
                return
            # Another case may print a secret that the service has set meanwhile.
            self._shell.noted()
            time.sleep(_WATCH_SECONDS)

    def status(self) -> int | None:
        """The exit status. It is None while the program runs, and once it has been stopped."""
        return self.process.poll() if self.process else None

    def fault(self) -> str | None:
        status = self.status()
        if status is None:
            return None
        if self._flooded:
            return f"logged past the limit of {show_size(self.max_output)}; see --max-output"
        return (
            f"was killed by {signal_name(-status)}"
            if status < 0
            else f"exited with status {status}"
        )

    def stop(self, first: int = signal.SIGTERM) -> None:
        process, self.process = self.process, None
        if process:

            def collect(seconds: float) -> None:
                time.sleep(seconds)
                process.poll()

            stop_session(process.pid, first, collect)
            process.poll()
        self._shell.close()

    def complaints(self) -> tuple[()]:
        return ()

    def log_size(self) -> int:
        try:
            return os.path.getsize(self.log)
        except OSError:
            return 0

    def logged(self, since: int | None = None) -> str:
        """The log, from the start of a line, since half of one may hold half of a secret."""
        size, since = self.log_size(), self.log_start if since is None else since
        if size in (0, since):
            return ""
        # A service can empty its log, by opening /dev/stderr anew.
        since = since if since < size else 0
        with open(self.log, "rb") as log:
            start = log.seek(max(since - _LINE_BYTES, min(since, self.log_start)))
            log.seek(start + log.read(since - start).rfind(b"\n") + 1)
            text = clean(log.read(self.max_output)).rstrip("\n")
        # Any secret in this text was set before it was written, and is learned here.
        return "" if self._shell.noted().lost_secrets else text


# Given the seconds that it may take, says why the service is not ready, or nothing if it is.
Probe = Callable[[float], str]
_EARLY_SECONDS = 5.0


def answers_already(task: Task) -> str:
    """Why the service cannot start, if some other server would answer in its place."""
    ready = task.case.settings[READY]
    if not ready or ready.how not in ("url", "tcp"):
        return ""
    target = task.fill(ready.target)
    if _network_probe(ready.how, target, task)(_EARLY_SECONDS):
        return ""
    place = f"port {plain(target)}" if ready.how == "tcp" else plain(target)
    return f"{place} answers before the service has started; stop that server, or use %port"


def _network_probe(how: str, target: Filled, task: Task) -> Probe:
    if how == "url":
        return lambda left: _ask(target, task, left)
    try:
        host, port = tcp_address(plain(target))
    except Invalid as invalid:
        raise Refused(f"%ready tcp: {invalid.message}") from None
    return lambda left: (
        "" if is_listening(host, port, min(left, 1)) else f"nothing listens on {host}:{port}"
    )


def probe_of(ready: Ready, service: Service, task: Task) -> Probe:
    target = task.fill(ready.target)
    if ready.how in ("url", "tcp"):
        return _network_probe(ready.how, target, task)
    if ready.how == "log":
        find = finder(target, is_regex=True)
        return lambda _: f"its log lacks /{plain(target)}/" * (find(service.logged()) is None)
    return lambda left: (
        "the command after 'if:' fails" * (task.try_condition(ready.target, left).exit_status != 0)
    )


def _ask(url: Filled, task: Task, seconds: float) -> str:
    from cctr.drivers.http import get

    seen = get(url, task, task.limits(seconds))
    if not seen.head:
        return seen.problem
    return "" if seen.is_success else f"{plain(url)} answers {seen.head}"


def is_listening(host: str, port: int, seconds: float) -> bool:
    try:
        socket.create_connection((host, port), seconds).close()
    except (OSError, UnicodeError):
        return False
    return True
