"""The failures of each suite, in the user's cache. Trouble with it never changes a run."""

import fcntl
import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from cctr.cache import cache_path, failures_path

_KEPT_SECONDS = 30 * 24 * 3600

# By the name of a file in the suite's directory, the names of its cases that failed.
Failures = dict[str, set[str]]


def load(directory: str) -> Failures:
    return _read(failures_path(directory)).get(os.path.realpath(directory), {})


def change(changes: Mapping[str, Callable[[Failures], Failures]]) -> None:
    """Apply each change to what is stored for its directory, one process at a time."""
    with suppress(OSError), open(cache_path("failed.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = os.path.dirname(failures_path("."))
        os.makedirs(folder, exist_ok=True)
        for directory, changed in changes.items():
            path, key = failures_path(directory), os.path.realpath(directory)
            stored = _read(path)
            stored[key] = {
                file: names for file, names in changed(stored.get(key, {})).items() if names
            }
            with suppress(OSError):
                _write(path, {key: failures for key, failures in stored.items() if failures})
        # Suites in temporary directories never come back to clear their own.
        for entry in os.scandir(folder):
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
