"""What this machine has: its processes (with or without /proc), its limits and its free ports."""

import os
import resource
import subprocess
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import NamedTuple

from cctr.model.events import ProcessMark

_HIGHEST_PID = 1 << 22


class Process(NamedTuple):
    """A living process, with its group, its session and the time of its start."""

    pid: int
    group: int
    session: int
    started: int
    is_busy: bool


def _has_proc() -> bool:
    return os.path.exists("/proc/self/stat")


def _read_process(pid: int) -> Process | None:
    """A process as /proc shows it. None if it is gone or a zombie, or there is no /proc."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    # The first thread of a process that still has others is shown as a zombie too.
    if not fields or (fields[0] in b"ZX" and fields[17] == b"1"):
        return None
    return Process(pid, int(fields[2]), int(fields[3]), int(fields[19]), fields[0] in b"RD")


def _listed() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()] if _has_proc() else []


def living() -> Iterator[Process]:
    """All living processes, or none where there is no /proc."""
    return filter(None, map(_read_process, _listed()))


def threads_of(user: int) -> int:
    """How many threads a user has, or 0 where there is no /proc."""
    count = 0
    for pid in _listed():
        with suppress(OSError):
            tasks = os.stat(f"/proc/{pid}/task")
            count += tasks.st_nlink - 2 if tasks.st_uid == user else 0
    return count


def mark(pid: int) -> ProcessMark:
    """The mark of a process. Its birth is empty if it is gone, or the system does not tell."""
    process, boot = _read_process(pid), _boot()
    return ProcessMark(pid, f"{boot}/{process.started}" if process and boot else "")


@cache
def _boot() -> str:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return ""


def _candidates(oldest: int) -> Iterable[int]:
    """Ids among which are those of all processes that were started since `oldest` was."""
    if listed := _listed():
        return listed
    with subprocess.Popen(
        ["/bin/sh", "-c", "exec ps -A -o pid="],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as ps:
        listed = [int(word) for word in ps.communicate()[0].split() if word.isdigit()]
    # On Linux, ps itself needs /proc. But ids are given out in turn.
    if listed or ps.pid > oldest:
        return listed or range(oldest, ps.pid)
    return chain(range(oldest, _HIGHEST_PID), range(1, ps.pid))


def members(sessions: Collection[int]) -> list[Process]:
    """The processes of these sessions, of which the oldest comes first.

    Zombies do not count where that can be told: in a container, nothing may ever collect them.
    """
    found, has_proc = [], _has_proc()
    for pid in _candidates(next(iter(sessions))) if sessions else ():
        try:
            if (session := os.getsid(pid)) in sessions:
                plain = Process(pid, os.getpgid(pid), session, 0, is_busy=False)
                found.append(_read_process(pid) if has_proc else plain)
        except OSError:
            continue
    return list(filter(None, found))


def is_busy(session: int) -> bool:
    """Whether any thread of a session runs, or waits for a processor or a disk.

    Without /proc it is never known to.
    """
    for process in members([session]) if _has_proc() else ():
        try:
            threads = map(int, os.listdir(f"/proc/{process.pid}/task"))
        except OSError:
            return True
        if any(thread and thread.is_busy for thread in map(_read_process, threads)):
            return True
    return False


PLATFORMS = frozenset({"unix", {"darwin": "macos"}.get(sys.platform, sys.platform)})

# Suites mostly wait on other systems, so there may be a few more of them than processors.
DEFAULT_JOBS = (os.cpu_count() or 1) + 4
_DESCRIPTORS_PER_JOB = 16
_DESCRIPTORS_OF_THE_RUN = 24
# A job has threads of the runner's, a shell, and the programs of a pipe.
_PROCESSES_PER_JOB = 8


def affordable_jobs(wanted: int) -> int:
    """As many of these jobs as the limits on open files and on processes have room for."""
    by_files = (_descriptor_limit(wanted) - _descriptors_in_use()) // _DESCRIPTORS_PER_JOB
    by_processes = min(_spare_processes(), default=sys.maxsize) // _PROCESSES_PER_JOB
    return max(1, min(wanted, by_files, by_processes))


def _descriptors_in_use() -> int:
    with suppress(OSError):
        return len(os.listdir("/dev/fd")) + _DESCRIPTORS_OF_THE_RUN
    return 2 * _DESCRIPTORS_OF_THE_RUN


def _descriptor_limit(jobs: int) -> int:
    """The limit on open files, raised only if it is too low, since commands inherit it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _descriptors_in_use() + jobs * _DESCRIPTORS_PER_JOB
    if not 0 <= soft < wanted:
        return wanted
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
        )
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def _spare_processes() -> Iterator[int]:
    """How many more processes and threads the user's limit, and a container's, allow."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NPROC)
    if soft >= 0 and os.getuid() != 0:
        yield soft - threads_of(os.getuid())
    with (
        suppress(OSError, ValueError),
        open("/sys/fs/cgroup/pids.max") as most,
        open("/sys/fs/cgroup/pids.current") as current,
    ):
        yield int(most.read()) - int(current.read())


class Ports:
    """Hands out free ports, each at most once."""

    def __init__(self) -> None:
        self._given: set[int] = set()
        self._lock = threading.Lock()

    def take(self) -> int:
        import socket

        for _ in range(1000):
            with self._lock, socket.socket() as probe:
                # A shell that another thread is starting holds a copy of the probe for a moment.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(("127.0.0.1", 0))
                port: int = probe.getsockname()[1]
                if port not in self._given:
                    self._given.add(port)
                    return port
        raise OSError("there is no free port left")
