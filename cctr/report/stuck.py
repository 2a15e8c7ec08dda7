"""Say where a run is stuck, for a CI job that shows nothing else."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from cctr.model.events import (
    CaseEnded,
    CaseFinished,
    CaseStarted,
    Event,
    Held,
    RunFinished,
    RunStarted,
    Stopping,
)
from cctr.model.plan import CaseInfo, CaseKey
from cctr.model.units import show_duration


class StuckNotice:
    """A subscriber that tells once of each case that has run for `seconds`."""

    def __init__(self, say: Callable[[str], object], seconds: float = 60.0) -> None:
        self._say = say
        self._seconds = seconds
        self._running: dict[CaseKey, tuple[float, CaseInfo]] = {}
        self._over = threading.Event()

    def __call__(self, event: Event) -> None:
        match event:
            case CaseStarted(case):
                self._running[case.key] = (time.monotonic(), case)
            case CaseEnded(result) | CaseFinished(result) | Held(result):
                self._running.pop(result.case.key, None)
            case Stopping(what, left):
                with suppress(OSError):
                    self._say(
                        f"waiting up to {show_duration(10 * round(left / 10))} for {what} to end;"
                        " a second interrupt ends the wait"
                    )
            case RunStarted():
                threading.Thread(target=self._watch, daemon=True).start()
            case RunFinished():
                self._over.set()

    def _watch(self) -> None:
        told: set[CaseInfo] = set()
        while not self._over.wait(self._seconds / 60):
            for since, case in self._running.copy().values():
                if time.monotonic() - since >= self._seconds and case not in told:
                    told.add(case)
                    with suppress(OSError):
                        self._say(
                            f"still running after {show_duration(self._seconds)}:"
                            f" {case.label} ({case.file}:{case.line})"
                        )
