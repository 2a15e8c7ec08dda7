"""What a run's events say is left to do for each suite."""

from collections.abc import Iterable

from cctr.model.events import (
    Captured,
    CaseFinished,
    CaseStarted,
    Event,
    ServiceStarted,
    SuiteFinished,
    SuiteStarted,
)
from cctr.model.plan import Binding, CaseInfo, Role
from cctr.model.result import CaseResult, Reason, Status

_CUT_OFF = {Status.NOT_RUN, Status.INTERRUPTED}


class Owed:
    """What is left to do for one suite that was started. A value of None is a secret's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.scratches: list[str] = []
        self.services: list[tuple[ServiceStarted, str]] = []
        self.values: dict[str, Binding | None] = {}
        self.done: dict[int, CaseResult] = {}
        self.undone: dict[int, CaseResult] = {}
        self.running: CaseInfo | None = None
        self.has_begun = False
        # Until a case starts in it, the copy of the fixture may be incomplete.
        self.in_use: str | None = None
        self.is_finished = False
        self.is_kept = False

    @property
    def is_torn_down(self) -> bool:
        return self.is_finished and not (self.has_begun and self.undone)

    @property
    def needs_recovery(self) -> bool:
        """Whether another try could do any good. It cannot bring back a secret."""
        retryable = (r.why is not Reason.LOST_SECRET for r in self.undone.values())
        return not self.is_finished or (self.has_begun and any(retryable))

    def add(self, event: Event, in_recovery: bool) -> None:
        match event:
            case SuiteStarted():
                self.scratches.append(event.scratch)
                self.is_finished = False
            case SuiteFinished():
                self.is_finished = True
                self.is_kept |= bool(event.kept) and not in_recovery
                self.running = None
            case ServiceStarted():
                self.services.append((event, self.scratches[-1]))
            case Captured():
                self.values[event.name] = event.value
            case CaseStarted():
                self.has_begun = True
                self.in_use = self.scratches[-1]
                self.running = event.case
            case CaseFinished(result):
                self.running = None
                if result.case.role is Role.TEARDOWN:
                    self._add_step(result, in_recovery)

    def _add_step(self, result: CaseResult, in_recovery: bool) -> None:
        # Whoever recovers may lack the run's credentials, and must be able to try again.
        is_undone = result.status in _CUT_OFF or (in_recovery and result.status is Status.BLOCKED)
        self.undone.pop(result.case.number, None)
        (self.undone if is_undone else self.done)[result.case.number] = result


def owed_by(events: Iterable[Event], recovery: Iterable[Event]) -> list[Owed]:
    suites: dict[str, Owed] = {}
    for in_recovery, part in ((False, events), (True, recovery)):
        for event in part:
            if isinstance(event, SuiteStarted):
                suites.setdefault(event.suite, Owed(event.suite))
            if owed := suites.get(_suite_of(event)):
                owed.add(event, in_recovery)
    return list(suites.values())


def _suite_of(event: Event) -> str:
    match event:
        case CaseStarted(case) | CaseFinished(CaseResult(case)):
            return case.suite
    return getattr(event, "suite", None) or ""
