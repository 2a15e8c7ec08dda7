"""A file without a name that a child can add to, even when the disk is full."""

import fcntl
import os
import resource
import tempfile
import threading
from contextlib import suppress

# Scripts choose low numbers for their own files, as in `exec 9>lock`.
_LOWEST_DESCRIPTOR = 24


class MemoryFile:
    """A file in memory. It `is_lost` if there was no room, and then what is written vanishes."""

    def __init__(self) -> None:
        self.is_lost = self._is_closed = False
        self._lock = threading.Lock()
        self._offset = 0
        low = self._open()
        try:
            fcntl.fcntl(low, fcntl.F_SETFL, os.O_APPEND)
            self.fd = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, _LOWEST_DESCRIPTOR)
        finally:
            os.close(low)

    def _open(self) -> int:
        # Under `ulimit -f 0`, a shell that wrote to it would be killed.
        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != 0:
            with suppress(OSError):
                if hasattr(os, "memfd_create"):
                    return os.memfd_create("cctr")
                with tempfile.TemporaryFile() as file:
                    return os.dup(file.fileno())
        self.is_lost = True
        return os.open(os.devnull, os.O_RDWR)

    def records(self) -> list[bytes]:
        """What was added since the last call, as far as it ends in a NUL."""
        with self._lock:
            # Mostly nothing was added, which one byte shows sooner than the file's size.
            if self._is_closed or self.is_lost or not os.pread(self.fd, 1, self._offset):
                return []
            added = os.pread(
                self.fd, max(os.fstat(self.fd).st_size - self._offset, 0), self._offset
            )
            *whole, rest = added.split(b"\0")
            self._offset += len(added) - len(rest)
            return whole

    def close(self) -> None:
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                os.close(self.fd)
