"""A command that keeps running, and writes to a log file."""

import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack

from cctr.drivers.output import clean
from cctr.drivers.script import Command, PrivateFiles, fresh_shell
from cctr.model.units import show_size
from cctr.process.child import start
from cctr.process.groups import signal_name, stop_session

_WATCH_SECONDS = 0.05
_LINE_BYTES = 1 << 16


class Service:
    """A file, unlike a pipe, lets the service outlive a killed runner until it is recovered."""

    def __init__(self, name: str, command: Command, log: str, max_output: int) -> None:
        self.name = name
        self.command = command
        self.log = log
        self.max_output = max_output
        self.process: subprocess.Popen[bytes] | None = None
        self.log_start = 0
        self._files = ExitStack()
        self._flooded = False

    def start(self) -> int:
        files = self._files.enter_context(PrivateFiles(self.command.scratch))
        launch = fresh_shell(self.command, files)
        with open(self.log, "ab") as log:
            self.log_start = log.tell()
            self.process = start(launch, subprocess.DEVNULL, log.fileno(), log.fileno())
        self._flooded = False
        threading.Thread(target=self._watch, args=[self.process], daemon=True).start()
        return self.process.pid

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        while self.process is process and process.returncode is None:
            if self.log_size() - self.log_start > self.max_output:
                self._flooded = True
                stop_session(process.pid, signal.SIGKILL)
                return
            time.sleep(_WATCH_SECONDS)

    def status(self) -> int | None:
        """None while it runs, and once it has been stopped."""
        return self.process.poll() if self.process else None

    def death(self) -> str | None:
        """How it ended, if it did so without being stopped."""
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
        self._files.close()

    def log_size(self) -> int:
        try:
            return os.path.getsize(self.log)
        except OSError:
            return 0

    def logged(self, since: int) -> str:
        """It begins with a whole line, since half of one may hold half of a secret."""
        size = self.log_size()
        if size in (0, since):
            return ""
        # A service can empty its log, by opening /dev/stderr anew.
        since = since if since < size else 0
        with open(self.log, "rb") as log:
            start = log.seek(max(since - _LINE_BYTES, min(since, self.log_start)))
            log.seek(start + log.read(since - start).rfind(b"\n") + 1)
            return clean(log.read(self.max_output)).rstrip("\n")
