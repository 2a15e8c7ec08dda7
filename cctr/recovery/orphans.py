"""The processes and directories of a killed run, told apart from those that only look so."""

import os
import re
import signal
from contextlib import suppress
from typing import NoReturn

from cctr.model.events import ProcessMark, ServiceStarted
from cctr.model.observation import Refused
from cctr.process.machine import Process, living, mark, members
from cctr.process.stopping import Patience, interrupt, stop_groups


def is_alive(process: ProcessMark) -> bool:
    """Only if that can be proved: an id alone may have been given out again."""
    return bool(process.birth) and mark(process.pid) == process


def is_scratch(path: str) -> bool:
    """Whether this is plainly a directory that cctr made for this user."""
    return (
        bool(re.fullmatch(r"/(.*/)?cctr-[0-9a-f]{12}", path, re.DOTALL))
        and os.path.isdir(path)
        and not os.path.islink(path)
        and os.stat(path).st_uid == os.geteuid()
    )


def started_in(scratch: str) -> list[Process]:
    """The processes that were given this suite's work directory, this one's own session aside."""
    entry = b"\0CCTR_WORK_DIR=" + os.fsencode(f"{scratch}/")
    found = []
    for process in living():
        with suppress(OSError), open(f"/proc/{process.pid}/environ", "rb") as file:
            if entry in b"\0" + file.read() and process.session != os.getsid(0):
                found.append(process)
    return found


def session_of(leader: ProcessMark, scratch: str) -> list[Process]:
    """What is provably left of a session. Children may have outlived its first process."""
    candidates = living() if is_alive(leader) else started_in(scratch)
    return [process for process in candidates if process.session == leader.pid]


def is_running(service: ServiceStarted, scratch: str) -> bool:
    """Where nothing can be proved, a session with the service's id is taken for it."""
    leader = service.process
    return bool(session_of(leader, scratch) if leader.birth else members([leader.pid]))


def stop_service(leader: ProcessMark, scratch: str, first: int = signal.SIGTERM) -> bool:
    """Whether any of it was still there."""
    groups = {process.group for process in session_of(leader, scratch)}
    stop_groups(groups, first)
    return bool(groups)


def stop_commands(sessions: set[int], patience: Patience) -> None:
    interrupt(sessions, patience)
    stop_groups({process.group for process in members(sessions)})


def unlogged_commands(scratch: str) -> set[int]:
    """The sessions of commands whose start is not stored. Unlike a daemon, they write to a pipe."""
    sessions = set()
    for process in started_in(scratch):
        for stream in (1, 2) if process.pid == process.session else ():
            with suppress(OSError):
                if os.readlink(f"/proc/{process.pid}/fd/{stream}").startswith(
                    ("pipe:", "/dev/pts")
                ):
                    sessions.add(process.session)
    return sessions


def unlogged_services(scratch: str) -> list[ProcessMark]:
    """A runner may die between starting a service and saying so. Its log file gives it away."""
    leaders = set()
    for process in started_in(scratch):
        with suppress(OSError):
            directory, name = os.path.split(os.readlink(f"/proc/{process.pid}/fd/1"))
            if directory == scratch and name.removesuffix(" (deleted)").endswith(".log"):
                leaders.add(process.session)
    return [mark(leader) for leader in sorted(leaders)]


class Orphan:
    """A service of the killed run, for `%stop`. Its log may hold secrets, and is never read."""

    log, starter, is_running = "", None, False

    def __init__(self, started: ServiceStarted, scratch: str) -> None:
        self.name, self._leader, self._scratch = started.service, started.process, scratch

    def start(self, _: object) -> NoReturn:
        raise Refused(f"the log does not say how the service '{self.name}' was started")

    def stop(self, first: int = signal.SIGTERM) -> None:
        stop_service(self._leader, self._scratch, first)

    def value(self) -> str:
        return "{}"

    def fault(self) -> None:
        return None

    def complaints(self) -> tuple[()]:
        return ()

    def log_size(self) -> int:
        return 0

    def logged(self, since: int | None = None) -> str:
        return ""
