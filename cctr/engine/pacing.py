"""The pauses and the deadline of something that is tried until it works."""

import time

from cctr.engine.state import FileState
from cctr.model.events import Waiting
from cctr.model.plan import CaseInfo

_FIRST_PAUSE = 0.02
_NEWS_SECONDS = 1.0


class Pacing:
    """Without `every`, pauses start short and grow to `longest`."""

    def __init__(
        self,
        file: FileState,
        case: CaseInfo,
        what: str,
        seconds: float,
        every: float | None = None,
        longest: float = 1.0,
    ) -> None:
        self._file = file
        self._case = case
        self._what = what
        self._deadline = time.monotonic() + seconds
        self._pause = every or _FIRST_PAUSE
        self._longest = every or longest
        self._next_news = 0.0
        self._tell()

    def left(self) -> float:
        return self._deadline - time.monotonic()

    def pause(self) -> bool:
        """Whether there is time for another try afterwards."""
        end = min(time.monotonic() + self._pause, self._deadline)
        self._pause = min(self._pause * 1.5, self._longest)
        while not self._file.must_stop() and (rest := end - time.monotonic()) > 0:
            self._tell()
            self._file.alarm.sleep(min(rest, _NEWS_SECONDS))
        return self.left() > 0 and not self._file.must_stop()

    def _tell(self) -> None:
        if time.monotonic() >= self._next_news:
            self._next_news = time.monotonic() + _NEWS_SECONDS
            self._file.run.emit(Waiting(self._case, self._what, self.left()))
