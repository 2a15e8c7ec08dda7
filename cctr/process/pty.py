"""Run one process on a pseudo-terminal of its own."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

import pexpect

from cctr.process.child import LINGER_SECONDS, PIPE_BYTES, Launch, poll, spare_reader
from cctr.process.machine import is_busy
from cctr.process.stopping import Leftovers, Patience, interrupt, stop_session

_READ_SIZE = 1 << 16


def _spawn(launch: Launch, columns: int, rows: int) -> tuple[Any, str]:
    """The child, and the path of its terminal."""

    def in_child() -> None:
        # Given to pexpect, a missing directory would leave a second runner going in the child.
        os.chdir(launch.directory)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        for fd in launch.inherited:
            os.set_inheritable(fd, True)
        os.write(writer, os.fsencode(os.ttyname(0)))

    class Spawn(pexpect.spawn):  # type: ignore[type-arg]
        def _spawnpty(self, args: Any, **options: Any) -> Any:
            return super()._spawnpty(args, pass_fds=(writer, *launch.inherited), **options)  # type: ignore[misc]

    name, *arguments = launch.arguments
    reader, writer = os.pipe()
    try:
        child = Spawn(
            launch.program,
            [*arguments, name],
            env=launch.environment,
            preexec_fn=in_child,
            dimensions=(rows, columns),
        )
        os.set_blocking(reader, False)
        return child, os.fsdecode(os.read(reader, 1024))
    except pexpect.ExceptionPexpect as error:
        raise OSError(str(error)) from None
    finally:
        os.close(reader)
        os.close(writer)


class Pty:
    """A running process and its pseudo-terminal.

    `on_output` gets all that is written to the terminal, and `untyped` is yet to be typed. It does
    its own reading: pexpect takes the end of the process for the end of its output.
    """

    def __init__(
        self,
        launch: Launch,
        size: tuple[int, int],
        leftovers: Leftovers,
        on_output: Callable[[bytes], None],
    ) -> None:
        self.untyped = b""
        self._leftovers = leftovers
        self._on_output = on_output
        self._child, path = _spawn(launch, *size)
        self._child.delaybeforesend = None
        self._ours: int = self._child.child_fd
        os.set_blocking(self._ours, False)
        os.set_inheritable(self._ours, False)
        # The program's own end shows whether it has read its keys, and keeps the terminal open.
        self._theirs: list[int] = []
        with suppress(OSError):
            self._theirs.append(os.open(path, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK))

    @property
    def pid(self) -> int:
        return int(self._child.pid)

    def kept_open(self) -> AbstractContextManager[None]:
        """Within this, the terminal stays open even if the runner is killed."""
        return spare_reader([self._ours])

    def status(self) -> int | None:
        """The exit status: negative after a signal, and None while the process runs."""
        if self._child.isalive():
            return None
        return int(
            -self._child.signalstatus if self._child.signalstatus else self._child.exitstatus
        )

    def exchange(self, seconds: float) -> bool:
        """Type what can be typed, read once, and say whether anything was read."""
        if self.untyped:
            with suppress(OSError):
                self.untyped = self.untyped[self._child.send(self.untyped) :]
        return bool(poll([self._ours], seconds) and self._read())

    def _read(self) -> int:
        try:
            piece = os.read(self._ours, _READ_SIZE)
        except OSError:
            return 0
        self._on_output(piece)
        return len(piece)

    def resize(self, columns: int, rows: int) -> None:
        self._child.setwinsize(rows, columns)

    def has_unread_keys(self) -> bool:
        return bool(self.untyped or poll(self._theirs, 0))

    def is_busy(self) -> bool:
        """Whether the program is at work, or has written what has not been read yet."""
        return is_busy(self._child.pid) or bool(poll([self._ours], 0))

    def stop(self, first: int, patience: Patience | None = None) -> None:
        def keep_reading(seconds: float) -> None:
            self.exchange(seconds)
            self.status()

        if patience:
            interrupt([self._child.pid], patience, keep_reading)
        stop_session(self._child.pid, first, keep_reading)

    def close(self) -> None:
        """Read to the end and close the terminal. Only a child that goes on writing is cut off."""
        for fd in self._theirs:
            os.close(fd)
        deadline, certain = time.monotonic() + LINGER_SECONDS, PIPE_BYTES
        while certain > 0 and poll([self._ours], deadline - time.monotonic()):
            if not (size := self._read()):
                break
            certain -= size
        self._child.ptyproc.delayafterclose = 0
        self._child.close()
        self._leftovers.note(self._child.pid)
