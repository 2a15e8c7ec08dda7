"""Run one process in a session of its own, and read its output within limits.

When a shell has ended, a child that still holds its output gets a tenth of a second more, and on
Linux up to 2 s while it is at work. A daemon that called `setsid` is never stopped.
"""

import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from typing import NamedTuple

from cctr.model.observation import Cause
from cctr.process.control import Alarm
from cctr.process.machine import is_busy
from cctr.process.stopping import Leftovers, Patience, interrupt, stop_session

# How long output may still come from the children of a process that has ended.
LINGER_SECONDS = 0.1
_QUIET_SECONDS = 0.02
_BUSY_SECONDS = 2.0
_READ_SIZE = 1 << 16
_LONGEST_POLL = 3600.0
PIPE_BYTES = 1 << 20


class Launch(NamedTuple):
    """A program to start. `inherited` are the descriptors that it gets beyond the first three."""

    program: str
    arguments: list[str]
    directory: str
    environment: Mapping[str, str]
    inherited: tuple[int, ...] = ()


class Limits(NamedTuple):
    """The time and output that a process may take, and who is told of its progress.

    `on_output` gets the number of the stream, from 0, and each piece that is read. `on_start` gets
    the id of a process that does not end at once. With `patience`, a process is interrupted before
    it is stopped.
    """

    seconds: float
    max_output: int
    alarm: Alarm
    on_output: Callable[[int, bytes], None] | None = None
    on_start: Callable[[int], None] | None = None
    patience: Patience | None = None


class Collected(NamedTuple):
    """What a process wrote, and its `status`: negative after a signal, and None while it runs."""

    stdout: bytearray
    stderr: bytearray
    status: int | None
    cut_short: Cause | None

    def followed_by(self, rest: "Collected") -> "Collected":
        self.stdout.extend(rest.stdout)
        self.stderr.extend(rest.stderr)
        return rest._replace(stdout=self.stdout, stderr=self.stderr)


def start(launch: Launch, stdin: int, stdout: int, stderr: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        launch.arguments,
        executable=launch.program,
        cwd=launch.directory,
        env=launch.environment,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
        pass_fds=launch.inherited,
    )


def _exit_notice(process: "subprocess.Popen[bytes]") -> int:
    """A descriptor that turns readable when the process ends."""
    try:
        return os.pidfd_open(process.pid)
    except (AttributeError, OSError):
        reader, writer = os.pipe()

        def close_at_exit() -> None:
            process.wait()
            os.close(writer)

        threading.Thread(target=close_at_exit, daemon=True).start()
        return reader


def poll(descriptors: list[int], seconds: float) -> dict[int, int]:
    poller = select.poll()
    for fd in descriptors:
        poller.register(fd, select.POLLIN)
    return dict(poller.poll(min(max(seconds, 0), _LONGEST_POLL) * 1000))


@cache
def _no_input() -> int:
    return os.open(os.devnull, os.O_RDWR)


@contextmanager
def spare_reader(streams: Collection[int]) -> Iterator[None]:
    """A process that reads these streams if the runner is killed meanwhile.

    A program dies if its terminal is closed, or if it writes to a pipe with no reader. Terraform
    would then not save its state.
    """
    first, *others = streams or [_no_input()]
    # `cat` gives up on a stream that does not block, and a shell has no way to change that.
    block = "" if os.get_blocking(first) else '"$0" -ISc "import os; os.set_blocking(1, True)"; '
    script = f"read _; {block}exec 3<&1 4<&2 >/dev/null 2>&1; cat <&3 & exec cat <&4"
    with ExitStack() as undo:
        with suppress(OSError):
            launch = Launch("/bin/sh", ["sh", "-c", script, sys.executable], "/", {})
            spare = start(launch, subprocess.PIPE, first, others[0] if others else first)
            undo.enter_context(spare)
            undo.callback(spare.kill)
        yield


class Child:
    """A running process and its pipes. With `is_merged`, both streams share one, in their order."""

    def __init__(
        self,
        launch: Launch,
        leftovers: Leftovers,
        stdin: int | None = None,
        is_merged: bool = False,
    ) -> None:
        self._leftovers = leftovers
        self._streams: dict[int, int] = {}
        self._buffers = (bytearray(), bytearray())
        writers = []
        try:
            for number in range(1 if is_merged else 2):
                reader, writer = os.pipe()
                self._streams[reader] = number
                writers.append(writer)
            self.process = start(
                launch, _no_input() if stdin is None else stdin, writers[0], writers[-1]
            )
        except BaseException:
            writers += self._streams
            raise
        finally:
            for fd in writers:
                os.close(fd)
        self._ended = _exit_notice(self.process)

    def collect(
        self, limits: Limits, until: int | None = None, to_the_end: bool = False
    ) -> Collected:
        """Read until the process ends, or until there is something to read from `until`.

        With `to_the_end`, read on until its children have closed their output too.
        """
        self._buffers = (bytearray(), bytearray())
        deadline = time.monotonic() + limits.seconds
        watched = [self._ended, limits.alarm.fd, *([] if until is None else [until])]
        is_over = False
        if limits.patience or (until is None and limits.on_output is None):
            # Most commands end at once, and then one waking is cheaper than one for each piece.
            is_over = bool(poll(watched, min(limits.seconds, _QUIET_SECONDS)))
        if limits.on_start and not is_over:
            limits.on_start(self.process.pid)
        with spare_reader(self._streams) if limits.patience and not is_over else nullcontext():
            if cut_short := self._await_end(limits, deadline, watched, until, to_the_end):
                self.stop(limits, until)
        return self._collected(limits, cut_short)

    def _await_end(
        self, limits: Limits, deadline: float, watched: list[int], until: int | None, is_whole: bool
    ) -> Cause | None:
        cut_short = None
        while True:
            awaited = watched[1:] if is_whole and self._streams else watched
            ready = self._read(limits, deadline - time.monotonic(), awaited)
            if self._overflows(limits):
                cut_short = Cause.LIMIT
            elif self._ended in ready:
                self.process.wait()
                self._await_children(limits)
            elif until in ready:
                self._drain(limits, 0)
            elif limits.alarm.is_set:
                cut_short = Cause.INTERRUPT
            elif time.monotonic() >= deadline:
                cut_short = Cause.TIMEOUT
            else:
                continue
            return cut_short

    def linger(self, limits: Limits) -> Collected:
        """Collect what its children write within the next moment."""
        self._await_children(limits)
        return self._collected(limits, None)

    def _await_children(self, limits: Limits) -> None:
        """Read on for a moment if a child holds a stream, and longer while it is at work."""
        self._drain(limits, LINGER_SECONDS)
        deadline = time.monotonic() + _BUSY_SECONDS
        while self._streams and time.monotonic() < deadline and is_busy(self.process.pid):
            if limits.alarm.is_set or self._overflows(limits):
                break
            self._read(limits, _QUIET_SECONDS, [])

    def _collected(self, limits: Limits, cut_short: Cause | None) -> Collected:
        if not cut_short and self._overflows(limits):
            cut_short = Cause.LIMIT
        collected = Collected(*self._buffers, self.process.returncode, cut_short)
        self._buffers = (bytearray(), bytearray())
        return collected

    def stop(self, limits: Limits, until: int | None = None) -> None:
        def keep_reading(seconds: float) -> None:
            self._read(limits, seconds, [])
            self.process.poll()

        def has_answered() -> bool:
            # The line to a shell that has died is readable too, while its children may be at work.
            is_there = self.process.returncode is None
            return is_there and until is not None and poll([until], 0).get(until) == select.POLLIN

        if limits.patience:
            interrupt([self.process.pid], limits.patience, keep_reading, has_answered)
        stop_session(self.process.pid, meanwhile=keep_reading)
        self._drain(limits, 0)

    def close(self) -> None:
        os.close(self._ended)
        self._leftovers.note(self.process.pid)
        self._let_go()

    def listen_to(self, stdout: str, stderr: str) -> None:
        """Make two named pipes, and read these from now on."""
        os.mkfifo(stdout, 0o600)
        os.mkfifo(stderr, 0o600)
        self._let_go()
        for number, path in enumerate((stdout, stderr)):
            stream = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            os.set_blocking(stream, True)
            self._streams[stream] = number

    def _let_go(self) -> None:
        while self._streams:
            stream, _ = self._streams.popitem()
            # A child in the background must be able to go on writing, even after the run.
            with suppress(OSError, RuntimeError):
                sink = start(Launch("cat", ["cat"], "/", {}), stream, _no_input(), _no_input())
                threading.Thread(target=sink.wait, daemon=True).start()
            os.close(stream)

    def _overflows(self, limits: Limits) -> bool:
        return len(self._buffers[0]) + len(self._buffers[1]) > limits.max_output

    def _read(self, limits: Limits, seconds: float, others: list[int]) -> dict[int, int]:
        ready = poll([*self._streams, *others], seconds)
        for fd, events in ready.items():
            if fd not in self._streams:
                continue
            piece = b"" if events == select.POLLHUP else os.read(fd, _READ_SIZE)
            if piece and not self._overflows(limits):
                self._buffers[self._streams[fd]].extend(piece)
                if limits.on_output:
                    limits.on_output(self._streams[fd], piece)
            # A short read from a pipe that has no writer left has emptied it for good.
            if not piece or (events & select.POLLHUP and len(piece) < _READ_SIZE):
                del self._streams[fd]
                os.close(fd)
        return ready

    def _drain(self, limits: Limits, seconds: float) -> None:
        """Read what is there already, and whatever more comes within this time."""
        deadline = time.monotonic() + seconds
        # This many reads empty a pipe, however slow the machine is.
        certain = PIPE_BYTES // _READ_SIZE
        while self._streams and (certain > 0 or time.monotonic() < deadline):
            certain -= 1
            if not self._read(limits, deadline - time.monotonic(), []):
                return
