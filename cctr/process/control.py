"""Requests to stop, and the waiting that heeds them.

A signal becomes a request to stop, which every waiting thread notices at once.
"""

import os
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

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
    """The requests to stop that a run has had.

    `interrupt` cuts cases short, and `abandon` teardown too. `halted` only starts no more.
    """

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


_FIRST_PAUSE = 0.02
_NEWS_SECONDS = 1.0


class Pacing:
    """The pauses and the deadline of something that is tried until it works.

    Inside `with`, it tells the time left. Without `every`, pauses grow to `longest`.
    """

    def __init__(
        self,
        alarm: Alarm,
        must_stop: Callable[[], bool],
        tell: Callable[[float], None],
        seconds: float,
        every: float | None,
        longest: float,
    ) -> None:
        self._alarm = alarm
        self.must_stop = must_stop
        self._say = tell
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._every = every
        self._pause = _FIRST_PAUSE
        self._longest = longest
        self._over = threading.Event()
        self._teller = threading.Thread(target=self._tell, daemon=True)

    def __enter__(self) -> Self:
        self._teller.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._teller.join()

    def left(self) -> float:
        return self._deadline - time.monotonic()

    def pause(self) -> bool:
        """Pause, and say whether there is time for another try afterwards."""
        # Pauses shrink again towards the end, so that what arrives just in time is seen.
        pause = self._every or min(self._pause, max(self.left() / 2, 5 * _FIRST_PAUSE))
        self._pause = min(self._pause * 1.5, self._longest)
        end = min(time.monotonic() + pause, self._deadline)
        while not self.must_stop() and (rest := end - time.monotonic()) > 0:
            self._alarm.sleep(min(rest, _NEWS_SECONDS))
        return self.left() > 0 and not self.must_stop()

    def _tell(self) -> None:
        self._say(self._seconds)
        while not self._over.wait(_NEWS_SECONDS) and self.left() > 0:
            self._say(self.left())


_STDOUT = 1
_PATIENCE_SECONDS = 2.0


def drop_stalled_output() -> None:
    """Discard standard output if its reader has stopped, so that teardown is not held up.

    Only the main thread can do this.
    """
    poller = select.poll()
    poller.register(_STDOUT, select.POLLOUT)
    if poller.poll(_PATIENCE_SECONDS * 1000):
        return
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
    # A write that is already blocked ends only with a signal. Python then tries it again.
    signal.signal(signal.SIGURG, lambda *_: None)
    for thread in threading.enumerate():
        if thread.ident and thread.is_alive():
            with suppress(OSError):
                signal.pthread_kill(thread.ident, signal.SIGURG)
