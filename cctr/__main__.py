"""The entry point of `cctr` and `python -m cctr`."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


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
    with _without_regex():
        from cctr.cli.person import needs_parsing, run_paths

    try:
        if not needs_parsing(sys.argv[1:]):
            sys.exit(run_paths(sys.argv[1:]))
        from cctr.cli.command import command

        command(prog_name="cctr")
    finally:
        gc.freeze()
        try:
            sys.stdout.flush()
        except OSError:
            # Python would complain of the closed pipe on its way out, and change the exit code.
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _without_regex() -> Iterator[None]:
    """Lark imports `regex` if it can, for a mode that cctr does not use: a tenth of start-up."""
    sys.modules.setdefault("regex", None)  # type: ignore[arg-type]
    yield
    if sys.modules["regex"] is None:
        del sys.modules["regex"]


if __name__ == "__main__":
    main()
