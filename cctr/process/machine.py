"""What kind of machine this is, and what it has."""

import os
import resource
import sys
import threading
from contextlib import suppress

PLATFORMS = frozenset({"unix", {"darwin": "macos"}.get(sys.platform, sys.platform)})

# Suites mostly wait on other systems, so there may be a few more of them than processors.
DEFAULT_JOBS = (os.cpu_count() or 1) + 4
_DESCRIPTORS_PER_JOB = 16


def make_room_for(jobs: int) -> None:
    """Raise the limit on open files, but only if it is too low: commands inherit it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 64 + jobs * _DESCRIPTORS_PER_JOB
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard)
            )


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
                probe.bind(("127.0.0.1", 0))
                port: int = probe.getsockname()[1]
                if port not in self._given:
                    self._given.add(port)
                    return port
        raise OSError("there is no free port left")
