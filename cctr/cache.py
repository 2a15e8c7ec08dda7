"""Where cctr keeps its own files: a cache that it can rebuild, and the journals of runs."""

import os
import zlib
from contextlib import suppress


def cache_directory() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "cctr")


def journal_directory() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    root = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.path.abspath(os.path.join(root, "cctr"))


def cache_path(name: str) -> str:
    """A path in the user's cache directory. Its users must bear that it may not be writable."""
    directory = cache_directory()
    with suppress(OSError):
        os.makedirs(directory, mode=0o700, exist_ok=True)
    return os.path.join(directory, name)


def failures_path(suite_directory: str) -> str:
    """The file that exists while failures of a suite are remembered. Two suites may share one."""
    name = f"{zlib.crc32(os.fsencode(os.path.realpath(suite_directory))):08x}.json"
    return os.path.join(cache_directory(), "failed", name)
