"""Find and stop process groups."""

import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from cctr.model.events import ProcessMark

GRACE_SECONDS = 2.0


class Process(NamedTuple):
    pid: int
    group: int
    session: int
    started: int


def _read_process(pid: int) -> Process | None:
    """None for a process that is gone or a zombie, and where there is no /proc."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    # The first thread of a process that still has others is shown as a zombie too.
    if not fields or (fields[0] in b"ZX" and fields[17] == b"1"):
        return None
    return Process(pid, int(fields[2]), int(fields[3]), int(fields[19]))


def living() -> Iterator[Process]:
    names = os.listdir("/proc") if os.path.isdir("/proc/self") else []
    return filter(None, (_read_process(int(name)) for name in names if name.isdigit()))


def mark(pid: int) -> ProcessMark:
    """Its birth is empty if the process is gone, or the system does not tell."""
    process = _read_process(pid)
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as boot:
        return ProcessMark(pid, f"{boot.read().strip()}/{process.started}" if process else "")
    return ProcessMark(pid, "")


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


def _still_running(groups: Collection[int]) -> set[int]:
    """Zombies do not count: in a container, nothing may ever collect them."""
    present = {group for group in groups if _send(group, 0)}
    if present and os.path.isdir("/proc/self"):
        return present & {process.group for process in living()}
    return present


def stop_groups(
    groups: Collection[int],
    first: int = signal.SIGTERM,
    meanwhile: Callable[[float], object] = time.sleep,
) -> None:
    """Signal, wait out the grace period, kill. `meanwhile` passes the given number of seconds."""
    for number in (first, signal.SIGKILL):
        for group in groups:
            _send(group, number)
            _send(group, signal.SIGCONT)
        deadline, pause = time.monotonic() + GRACE_SECONDS, 0.002
        while groups and time.monotonic() < deadline:
            meanwhile(pause)
            pause = min(2 * pause, 0.05)
            groups = _still_running(groups)


def stop_session(
    leader: int, first: int = signal.SIGTERM, meanwhile: Callable[[float], object] = time.sleep
) -> None:
    """Programs such as `timeout` put their children into a group of their own."""
    groups = {leader} | {process.group for process in living() if process.session == leader}
    stop_groups(groups, first, meanwhile)


class Leftovers:
    """The groups whose first process has ended while others live on."""

    def __init__(self) -> None:
        self._groups: set[int] = set()
        self._lock = threading.Lock()

    def note(self, group: int) -> None:
        if _send(group, 0):
            with self._lock:
                self._groups = {group, *(known for known in self._groups if _send(known, 0))}

    def stop(self) -> None:
        # A process with the very id of the group shows that the id has been given out again.
        stop_groups([group for group in self._groups if _read_process(group) is None])
