"""Tell what a killed runner left behind from what only looks like it."""

import fcntl
import os
import re
import signal
from contextlib import suppress
from typing import BinaryIO, NoReturn

from cctr.model.events import ProcessMark, ServiceStarted
from cctr.model.observation import Refused
from cctr.process.groups import stop_groups
from cctr.process.table import Process, living, mark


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


def lock(file: BinaryIO) -> bool:
    """Whether no other process holds the file. The lock lasts until the file is closed."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def started_in(scratch: str) -> list[Process]:
    """The processes that were given this suite's work directory, this one's own session aside."""
    entry = b"\0CCTR_WORK_DIR=" + os.fsencode(f"{scratch}/")
    found = []
    for process in living():
        with suppress(OSError), open(f"/proc/{process.pid}/environ", "rb") as file:
            if entry in b"\0" + file.read() and process.session != os.getsid(0):
                found.append(process)
    return found


def stop_service(leader: ProcessMark, scratch: str, first: int = signal.SIGTERM) -> bool:
    """Whether any of it was still there. Its children may have outlived its first process."""
    members = living() if is_alive(leader) else started_in(scratch)
    groups = {process.group for process in members if process.session == leader.pid}
    stop_groups(groups, first)
    return bool(groups)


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
