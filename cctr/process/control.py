"""Turn signals into requests to stop that every waiting thread notices at once."""

import os
import select
import signal
import time
from collections.abc import Callable

# A wrapper such as make or timeout passes on a signal that the terminal has sent here too.
_ECHO_SECONDS = 0.025


class Alarm:
    """A flag that can be raised from a signal handler, and awaited with `poll`."""

    def __init__(self) -> None:
        self.fd, self._writer = os.pipe()
        self.is_set = False

    def set(self) -> None:
        if not self.is_set:
            self.is_set = True
            os.write(self._writer, b"!")

    def sleep(self, seconds: float) -> None:
        poller = select.poll()
        poller.register(self.fd, select.POLLIN)
        poller.poll(max(seconds, 0) * 1000)

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        # As Python exits, the name `os` may be gone before this object is.
        close(self.fd)
        close(self._writer)


class Control:
    """`interrupt` cuts cases short, and `abandon` teardown too. `halted` only starts no more."""

    def __init__(self) -> None:
        self.interrupt = Alarm()
        self.abandon = Alarm()
        self.halted = False
        # Why it is halted, if not by a signal or a failed case.
        self.fault = ""
        self.signal: signal.Signals | None = None
        # The main thread calls this now and then, from a signal until the last teardown has run.
        self.while_stopping: Callable[[], None] = lambda: None
        self._first_request: float | None = None

    def request_stop(self, number: int, _frame: object = None) -> None:
        now = time.monotonic()
        # A closed pipe or terminal is nobody's wish to skip teardown.
        if number in (signal.SIGINT, signal.SIGTERM):
            if self._first_request is None:
                self._first_request = now
            elif now - self._first_request > _ECHO_SECONDS:
                self.abandon.set()
        self.signal = self.signal or signal.Signals(number)
        self.halted = True
        self.interrupt.set()
