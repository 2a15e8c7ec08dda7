"""Stop process groups and sessions, or first interrupt a command so that it can save its state."""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from cctr.process.control import Alarm
from cctr.process.machine import Process, living, members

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
    """Stop these process groups. It works only where there is /proc."""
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
    """Stop all process groups of a session. `meanwhile` is called to pass so many seconds."""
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


PATIENCE_SECONDS = 120.0
_QUIET_SECONDS = 1.0
_SCRIPT_BYTES = 1 << 20
_PF_FORKNOEXEC = 0x40
_SHELL = r"-?(?:ba|da|z|k|mk|a)?sh[-.\d]*"


class Patience(NamedTuple):
    """How to wait for an interrupted command. `alarm` ends the wait.

    `tell` is called once, with the seconds that are left, if the command does not end at once.
    `script` is the text of the command, which a shell's arguments may not show.
    """

    alarm: Alarm
    tell: Callable[[float], object]
    script: str = ""


def interrupt(
    sessions: Collection[int],
    patience: Patience,
    meanwhile: Callable[[float], object] = time.sleep,
    is_over: Callable[[], bool] = lambda: False,
) -> None:
    """Returns when those who heed the interrupt have ended. Stopping the rest is up to the caller.

    Each process gets one signal, since Terraform takes a second one as the order to lose its state.
    """
    # The interrupt that abandons a step does not also take away its moment to end.
    is_hurried, began, pause = patience.alarm.is_set, time.monotonic(), 0.002
    seconds, has_told = GRACE_SECONDS if is_hurried else PATIENCE_SECONDS, is_hurried
    with suppress(OSError):
        processes = members(sessions)
        forks = {process.pid for process in processes if _is_fork(process.pid)}
        awaited = _signal_all(processes, patience.script)
        while (waited := time.monotonic() - began) < seconds:
            meanwhile(pause)
            pause = min(2 * pause, 0.05)
            awaited &= {process.pid for process in members(sessions)}
            # A background job that was only just forked comes to ignore the signal a moment later.
            awaited -= {pid for pid in awaited & forks if _is_background_job(pid)}
            if not awaited or is_over() or (patience.alarm.is_set and not is_hurried):
                return
            if waited >= _QUIET_SECONDS and not has_told:
                has_told = True
                patience.tell(seconds - waited)


def _signal_all(processes: list[Process], script: str) -> set[int]:
    """Signal the processes, and return the ids of those that do not ignore an interrupt."""
    heeding = {p.pid for p in processes if p.pid == p.session or not _ignores_interrupt(p.pid)}
    trapping = {pid for pid in heeding if _has_term_trap(pid, script)}
    for group in {process.group for process in processes}:
        ids = [process.pid for process in processes if process.group == group]
        # A whole group is signalled at once, so that a child which is just being made gets it too.
        for target in [-group] if trapping.isdisjoint(ids) else ids:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(target, signal.SIGTERM if target in trapping else signal.SIGINT)
                os.kill(target, signal.SIGCONT)
    return heeding


def _signals(pid: int, field: str) -> set[int] | None:
    """The signals in a line of /proc/PID/status, or None if that cannot be read."""
    with suppress(OSError), open(f"/proc/{pid}/status", errors="replace") as file:
        if found := re.search(rf"(?m)^{field}:\s*(\w+)", file.read()):
            return {number for number in range(1, 33) if int(found[1], 16) >> (number - 1) & 1}
    return None


def _is_fork(pid: int) -> bool:
    """Whether the process is still a copy of its parent, and has run no program of its own."""
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        return bool(fields and int(fields[6]) & _PF_FORKNOEXEC)
    return False


def _is_background_job(pid: int) -> bool:
    return {signal.SIGINT, signal.SIGQUIT} <= (_signals(pid, "SigIgn") or set())


def _ignores_interrupt(pid: int) -> bool:
    return signal.SIGINT in (_signals(pid, "SigIgn") or ())


def _has_term_trap(pid: int, script: str) -> bool:
    """Whether this is a shell with a `trap` for SIGTERM, which SIGINT would not run."""
    caught = _signals(pid, "SigCgt")
    if caught is not None and signal.SIGTERM not in caught:
        return False
    program, arguments = _command_line(pid)
    if not re.fullmatch(_SHELL, os.path.basename(program)):
        return False
    # For an EXIT trap bash catches every deadly signal, and then only the text can tell.
    if caught is not None and signal.SIGVTALRM not in caught:
        return True
    text = "\n".join([script, *arguments, *(_text_of(pid, word) for word in arguments)])
    named = set(re.findall(r"\b(?:SIG)?(TERM|15|INT|EXIT)\b", text.partition("trap ")[2]))
    return bool(named & {"TERM", "15"} or (caught and not named))


def _command_line(pid: int) -> tuple[str, list[str]]:
    try:
        with open(f"/proc/{pid}/cmdline", errors="replace") as file:
            words = file.read().split("\0")
    except OSError:
        listing = ["/bin/sh", "-c", f"exec ps -ww -o args= -p {pid}"]
        found = subprocess.run(listing, capture_output=True, start_new_session=True)
        words = found.stdout.decode(errors="replace").strip().split(" ")
        words.insert(1, " ".join(words))
    return words[0], words[1:]


def _text_of(pid: int, argument: str) -> str:
    """The text of the script that an argument of a shell names, if it names one."""
    path = os.path.join(f"/proc/{pid}/cwd", argument)
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, errors="replace") as file:
                return file.read(_SCRIPT_BYTES)
    return ""
