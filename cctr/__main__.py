"""The entry point of `cctr` and `python -m cctr`."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module


def main() -> None:
    # Until a run installs its handlers there is nothing to tear down, and Ctrl-C may just end it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Importing and parsing make many objects and no garbage. A run turns collection on again.
    gc.disable()
    # Python has no stream for a descriptor that the caller closed.
    sys.stdout = sys.stdout or io.StringIO()
    sys.stderr = sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _import_lark_alone()
    from cctr.cli.command import command

    try:
        command(prog_name="cctr")
    finally:
        gc.freeze()
        try:
            sys.stdout.flush()
        except OSError:
            # Python would complain of the closed pipe on its way out, and change the exit code.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _import_lark_alone() -> None:
    """Lark imports `regex` if it can, for a mode that cctr does not use: a tenth of start-up."""
    if "regex" not in sys.modules:
        sys.modules["regex"] = None  # type: ignore[assignment]
        try:
            import_module("lark")
        finally:
            del sys.modules["regex"]


if __name__ == "__main__":
    main()
