"""The failures of each suite, in the user's cache. Trouble with it never changes a run."""

import fcntl
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress

from cctr.cache import cache_path, failures_path

_KEPT_SECONDS = 30 * 24 * 3600

# By the name of a file in the suite's directory, the names of its cases that failed.
Failures = dict[str, set[str]]


def load(directory: str) -> Failures:
    return _read(failures_path(directory)).get(os.path.realpath(directory), {})


def change(directory: str, changed: Callable[[Failures], Failures]) -> None:
    """Change what is stored for a directory, one process at a time."""
    path, key = failures_path(directory), os.path.realpath(directory)
    with suppress(OSError), open(cache_path("failed.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        stored = _read(path)
        stored[key] = {file: names for file, names in changed(stored.get(key, {})).items() if names}
        _write(path, {key: failures for key, failures in stored.items() if failures})


def forget_old() -> None:
    """Suites in temporary directories never come back to clear their own."""
    with suppress(OSError):
        for entry in os.scandir(os.path.dirname(failures_path("."))):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry)


def _read(path: str) -> dict[str, Failures]:
    try:
        with open(path, "rb") as file:
            return {
                directory: {name: set(map(str, cases)) for name, cases in files.items()}
                for directory, files in json.load(file).items()
            }
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}


def _write(path: str, stored: dict[str, Failures]) -> None:
    if not stored:
        os.unlink(path)
        return
    # Readers take no lock.
    with open(f"{path}.new", "w") as file:
        json.dump(stored, file, default=sorted)
    os.replace(file.name, path)
