"""Keep every processor busy during a soak, as on a crowded CI machine."""

import os
import subprocess
from contextlib import contextmanager

from running import IS_SOAK


@contextmanager
def busy_processors():
    count = (os.cpu_count() or 1) if IS_SOAK else 0
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()
