"""Get past a reader of standard output that has stopped reading."""

import os
import select
import signal
import threading
from contextlib import suppress

_STDOUT = 1
_PATIENCE_SECONDS = 2.0


def drop_stalled_output() -> None:
    """Only the main thread can do this. Losing console text is better than losing teardown."""
    poller = select.poll()
    poller.register(_STDOUT, select.POLLOUT)
    if poller.poll(_PATIENCE_SECONDS * 1000):
        return
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
    # A write that is already blocked ends only with a signal. Python then tries it again.
    signal.signal(signal.SIGURG, lambda *_: None)
    for thread in threading.enumerate():
        if thread.ident and thread.is_alive():
            with suppress(OSError):
                signal.pthread_kill(thread.ident, signal.SIGURG)
