"""How a run is to go."""

from collections.abc import Callable
from typing import NamedTuple

from cctr.check.context import Context, Hide
from cctr.model.limits import CASE_SECONDS, OUTPUT_BYTES
from cctr.model.observation import Observation
from cctr.model.plan import Case
from cctr.process.machine import DEFAULT_JOBS


class Options(NamedTuple):
    """`stream` asks for Output events, `update` for Proposed ones. `artifacts` is a directory.

    `witness` is given the true, whole observation of the last attempt of each case that ran.
    """

    jobs: int = DEFAULT_JOBS
    fail_fast: bool = False
    keep: bool = False
    strict: bool = False
    timeout: float = CASE_SECONDS
    max_output: int = OUTPUT_BYTES
    stream: bool = False
    update: bool = False
    audit: bool = False
    artifacts: str | None = None
    witness: Callable[[Case, Observation, Context, Hide], None] | None = None
