"""Tell what a killed runner left behind from what only looks like it."""

import fcntl
import os
import re
import signal
from contextlib import suppress
from typing import BinaryIO

from cctr.model.events import ProcessMark
from cctr.process.groups import stop_groups
from cctr.process.table import Process, living, mark
from cctr.process.workspace import work_directory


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
    entry = b"CCTR_WORK_DIR=" + os.fsencode(work_directory(scratch))
    found = []
    for process in living():
        with suppress(OSError), open(f"/proc/{process.pid}/environ", "rb") as file:
            if entry in file.read().split(b"\0") and process.session != os.getsid(0):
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
