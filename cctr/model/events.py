"""The events that the engine emits. Every report is made from these."""

from collections.abc import Callable
from typing import NamedTuple

from cctr.model.coverage import Api
from cctr.model.plan import Binding, CaseInfo, Role, Selection
from cctr.model.result import Attempt, CaseResult, Revision, Status
from cctr.model.source import Diagnostic


class ProcessMark(NamedTuple):
    """A process id, with what tells it from a later process that is given the same id."""

    pid: int
    birth: str


class SuiteOutline(NamedTuple):
    """A suite of a run, with the number of its cases."""

    name: str
    directory: str
    cases: int


class RunStarted(NamedTuple):
    """The first event of a run. All times are seconds since the epoch."""

    version: str
    time: float
    selection: Selection
    strict: bool
    suites: tuple[SuiteOutline, ...]
    runner: ProcessMark
    is_recovery: bool = False


class Problem(NamedTuple):
    """Something wrong that belongs to no one case. An error fails the run."""

    diagnostic: Diagnostic
    suite: str | None = None


class SuiteStarted(NamedTuple):
    """A suite begins. `scratch`, which will hold its work directory, is not made yet."""

    suite: str
    time: float
    scratch: str
    # The suite whose shared setup serves it.
    outer: str | None = None


class CaseStarted(NamedTuple):
    """A case begins."""

    case: CaseInfo


class CommandStarted(NamedTuple):
    """The first process of a case's command. Only a journal stores this."""

    case: CaseInfo
    process: ProcessMark


class Stopping(NamedTuple):
    """Something was interrupted, and gets this much longer to end. Never stored."""

    what: str
    seconds_left: float


class Output(NamedTuple):
    """Whole lines from a running command. Only sent if asked for, and never stored."""

    case: CaseInfo
    text: str


class Waiting(NamedTuple):
    """A case is still waiting. It is sent about once a second, and never stored."""

    case: CaseInfo
    what: str
    seconds_left: float


class AttemptFailed(NamedTuple):
    """An attempt that another one follows. A case's last attempt is in its result."""

    case: CaseInfo
    attempt: Attempt


class Held(NamedTuple):
    """A case has failed under `--hold`, and nothing happens until the next event. Never stored."""

    result: CaseResult


class Captured(NamedTuple):
    """A value that teardown uses. `value` is None if it is, or holds, a secret."""

    suite: str
    name: str
    value: Binding | None
    # Set if the value is one member of the object of that name.
    key: str | None = None
    # Where a member's case stands in the suite, since cases that run at once end in any order.
    rank: tuple[int, ...] = ()


class FileRead(NamedTuple):
    """A file that a verdict rests on, and whose name was known only when the case ran."""

    suite: str
    path: str
    sha256: str | None


class Described(NamedTuple):
    """The operations of an API's description that governs some case."""

    api: Api


class OwedValue(NamedTuple):
    """A name with its value, which is None if it is or holds a secret."""

    name: str
    value: Binding | None


class DebtOwed(NamedTuple):
    """A `%defer` has its values. It is to run in the work directory within `scratch`."""

    step: CaseInfo
    command: str
    values: tuple[OwedValue, ...]
    scratch: str
    # That of the case which owes it.
    role: Role


class CaseEnded(NamedTuple):
    """A case that ran beside others is over, and its `CaseFinished` waits. Never stored."""

    result: CaseResult


class StepDone(NamedTuple):
    """A step of teardown is over. Its `CaseFinished` waits for its turn, and a kill may lose it."""

    step: CaseInfo
    status: Status


class ServiceStarted(NamedTuple):
    """The process of a service has started."""

    suite: str
    service: str
    process: ProcessMark


class Proposed(NamedTuple):
    """What `-u` would write for a case that is about to be reported as failed. Never stored."""

    revision: Revision


class CaseFinished(NamedTuple):
    """The result of a case, sent in the order of the files."""

    result: CaseResult


class LeftStep(NamedTuple):
    """A step of teardown that is not done. `fate` says why, and `values` fill its references."""

    step: CaseInfo
    fate: str
    command: str
    values: tuple[tuple[str, str], ...] = ()


class LeftBehind(NamedTuple):
    """The steps that a suite still owes as it ends, and the debts that it may have lost.

    `kept` is its work directory, and `journal` and `log` are what recovery can work from.
    """

    suite: str
    owed: tuple[LeftStep, ...] = ()
    lost: tuple[LeftStep, ...] = ()
    kept: str | None = None
    journal: str | None = None
    log: str | None = None


class SuiteFinished(NamedTuple):
    """A suite is over. `kept` is its work directory under `--keep`, and `logs` are artifacts."""

    suite: str
    time: float
    setup_failed: bool = False
    kept: str | None = None
    logs: tuple[str, ...] = ()


class FileUpdated(NamedTuple):
    """A file was rewritten with the real output of these cases."""

    path: str
    cases: tuple[CaseInfo, ...]


class RunFinished(NamedTuple):
    """The last event. `interrupt` is the name of the signal that ended the run, if one did."""

    time: float
    exit_code: int
    interrupt: str | None = None


Event = (
    RunStarted
    | Problem
    | SuiteStarted
    | CaseStarted
    | CommandStarted
    | Stopping
    | Output
    | Waiting
    | AttemptFailed
    | Held
    | Captured
    | FileRead
    | Described
    | DebtOwed
    | CaseEnded
    | StepDone
    | ServiceStarted
    | Proposed
    | CaseFinished
    | LeftBehind
    | SuiteFinished
    | FileUpdated
    | RunFinished
)

# Subscribers are called one at a time, from the thread of whichever suite has news.
Subscriber = Callable[[Event], None]
