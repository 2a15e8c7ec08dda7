"""Stop process groups, and sessions with all of their groups."""

import os
import signal
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from cctr.process.table import living, members

GRACE_SECONDS = 2.0
_SWEEP_SECONDS = 1.0


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _send(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _stop(
    running: Callable[[], set[int]], first: int, meanwhile: Callable[[float], object]
) -> None:
    """Signal, wait out the grace period, kill. A group that appears meanwhile is signalled too."""
    groups = running()
    for number in (first, signal.SIGKILL):
        signalled: set[int] = set()
        deadline, pause = time.monotonic() + GRACE_SECONDS, 0.002
        while groups and time.monotonic() < deadline:
            for group in groups - signalled:
                _send(group, number)
                _send(group, signal.SIGCONT)
            signalled |= groups
            meanwhile(pause)
            pause = min(2 * pause, 0.05)
            groups = running()


def stop_groups(groups: set[int], first: int = signal.SIGTERM) -> None:
    """Only where there is /proc."""
    _stop(lambda: groups & {process.group for process in living()}, first, time.sleep)


def _groups_of(sessions: Collection[int]) -> set[int]:
    try:
        return {process.group for process in members(sessions)}
    except OSError:
        # With no descriptor or process to spare, the first group of each can still be found.
        return {leader for leader in sessions if _send(leader, 0)}


def stop_session(
    leader: int, first: int = signal.SIGTERM, meanwhile: Callable[[float], object] = time.sleep
) -> None:
    """Programs such as `timeout` make groups of their own. `meanwhile` passes so many seconds."""
    _stop(lambda: _groups_of([leader]), first, meanwhile)


class Leftovers:
    """The sessions whose first process has ended, while others may live on.

    To look after every command would cost too much. But the id of an empty session is given out
    again, so the empty ones are forgotten every second.
    """

    def __init__(self) -> None:
        self._sessions: dict[int, None] = {}
        self._lock = threading.Lock()
        self._sweeper: threading.Timer | None = None

    def note(self, session: int) -> None:
        with self._lock:
            self._sessions[session] = None
            self._plan_sweep()

    def stop(self) -> None:
        with self._lock:
            self._forget_empty()
            sessions, self._sessions = self._sessions, {}
            if self._sweeper:
                self._sweeper.cancel()
            self._sweeper = None
        _stop(lambda: _groups_of(sessions), signal.SIGTERM, time.sleep)

    def _plan_sweep(self) -> None:
        if self._sessions and not self._sweeper:
            sweeper = threading.Timer(_SWEEP_SECONDS, self._sweep)
            sweeper.daemon = True
            try:
                sweeper.start()
                self._sweeper = sweeper
            except RuntimeError:
                self._forget_empty()

    def _sweep(self) -> None:
        with self._lock:
            self._forget_empty()
            self._sweeper = None
            self._plan_sweep()

    def _forget_empty(self) -> None:
        with suppress(OSError):
            found = members(self._sessions)
            # A process with the very id of the session shows that the id was given out again.
            ours = {process.session for process in found} - {process.pid for process in found}
            self._sessions = {session: None for session in self._sessions if session in ours}
