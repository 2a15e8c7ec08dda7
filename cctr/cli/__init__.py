"""The command line: it reads flags, calls `cctr.runner` and talks to the person."""

from types import SimpleNamespace

from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES


class ConsoleFlags(SimpleNamespace):
    """The flags that the console reads, with the values that they have unless they are given."""

    verbose = 0
    slowest: int | None = None
    no_color = github = review = audit = False
    timeout = CASE_SECONDS
    max_output = OUTPUT_BYTES
