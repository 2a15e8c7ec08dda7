"""The pauses and the deadline of something that is tried until it works."""

import threading
import time
from collections.abc import Callable
from typing import Self

from cctr.process.control import Alarm

_FIRST_PAUSE = 0.02
_NEWS_SECONDS = 1.0


class Pacing:
    """Inside `with`, it tells the time left. Without `every`, pauses grow to `longest`."""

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
        """Whether there is time for another try afterwards."""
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
