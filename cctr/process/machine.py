"""What kind of machine this is, and what it has."""

import os
import resource
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress

from cctr.process.table import threads_of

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
    """It is raised, but only if it is too low: commands inherit it."""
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
    """By the user's own limit and by a container's. Threads count against both."""
    soft, _ = resource.getrlimit(resource.RLIMIT_NPROC)
    if soft >= 0 and os.getuid() != 0:
        yield soft - threads_of(os.getuid())
    with (
        suppress(OSError, ValueError),
        open("/sys/fs/cgroup/pids.max") as most,
        open("/sys/fs/cgroup/pids.current") as current,
    ):
        yield int(most.read()) - int(current.read())


def is_listening(host: str, port: int, seconds: float) -> bool:
    import socket

    try:
        socket.create_connection((host, port), seconds).close()
    except (OSError, UnicodeError):
        return False
    return True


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
