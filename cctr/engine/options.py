"""How a run is to go."""

from typing import NamedTuple

from cctr.check.inspection import Inspector
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES
from cctr.process.machine import DEFAULT_JOBS
from cctr.redact import Redactor


class Options(NamedTuple):
    """`stream` asks for Output events, and `artifacts` is a directory."""

    jobs: int = DEFAULT_JOBS
    fail_fast: bool = False
    keep: bool = False
    strict: bool = False
    timeout: float = CASE_SECONDS
    max_output: int = OUTPUT_BYTES
    stream: bool = False
    artifacts: str | None = None
    # Whether an event log is written, from which `--recover` could finish the run.
    is_logged: bool = False
    # One that knows secrets already.
    redactor: Redactor | None = None
    inspectors: tuple[Inspector, ...] = ()
