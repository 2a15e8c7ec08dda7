"""Where cctr keeps what it can always rebuild."""

import os
from contextlib import suppress


def cache_path(name: str) -> str:
    """A path in the user's cache directory. Its users must bear that it may not be writable."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = os.path.join(base, "cctr")
    with suppress(OSError):
        os.makedirs(directory, mode=0o700, exist_ok=True)
    return os.path.join(directory, name)
