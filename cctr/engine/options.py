"""The options of a run, and the interface through which `--hold` is asked about a failure."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from cctr.check.verdict import Inspector
from cctr.model.events import Subscriber
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES
from cctr.model.plan import Case
from cctr.process.machine import DEFAULT_JOBS
from cctr.redact import Redactor


class Workplace(NamedTuple):
    """The directory, variables and shell of a case's command. `values` are captures and cells."""

    directory: str
    environment: Mapping[str, str]
    values: Mapping[str, str]
    shell: str
    sources: tuple[str, ...]


class HeldCase(NamedTuple):
    """A case that has failed under `--hold`, while its services and files are still there."""

    case: Case
    emit: Subscriber
    workplace: Callable[[], Workplace]


class Holder(Protocol):
    """Decides what becomes of a failed case, for `--hold`."""

    def is_asking(self) -> bool: ...

    def decide(self, held: HeldCase) -> Case | None:
        """The version of the case to run next, or None if the failure stands."""


class Options(NamedTuple):
    """The options of a run.

    `stream` asks for Output events, and `artifacts` is a directory.
    """

    jobs: int = DEFAULT_JOBS
    fail_fast: bool = False
    keep: bool = False
    strict: bool = False
    timeout: float = CASE_SECONDS
    max_output: int = OUTPUT_BYTES
    stream: bool = False
    artifacts: str | None = None
    # The files from which `--recover` could finish the run.
    journal: str | None = None
    log: str | None = None
    # One that knows secrets already.
    redactor: Redactor | None = None
    inspectors: tuple[Inspector, ...] = ()
    holder: Holder | None = None
