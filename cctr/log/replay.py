"""The events of a stored run, told again."""

from collections.abc import Iterator

from cctr._version import VERSION
from cctr.log.reader import Log
from cctr.model.events import (
    CaseFinished,
    CaseStarted,
    Event,
    Problem,
    ProcessMark,
    RunFinished,
    RunStarted,
)
from cctr.model.plan import CaseInfo, CaseKey, Selection
from cctr.model.result import CaseResult, Reason, Status

NO_RUN = RunStarted(VERSION, 0.0, Selection(), False, (), ProcessMark(0, ""))


def retold(log: Log) -> Iterator[Event]:
    """They always open and close as a run does. A damaged log closes as a run that failed."""
    if log.damage is None:
        yield from log.events
        return
    if log.started is None:
        yield NO_RUN
    yield from (event for event in log.events if not isinstance(event, RunFinished))
    for case in unfinished(log.events):
        yield CaseFinished(
            CaseResult(case, Status.INTERRUPTED, reason="the log ends here", why=Reason.STOPPED)
        )
    yield Problem(log.damage)
    yield RunFinished(max((getattr(event, "time", 0.0) for event in log.events), default=0.0), 1)


def unfinished(events: list[Event]) -> list[CaseInfo]:
    """The cases that were running when the events ended."""
    running: dict[CaseKey, CaseInfo] = {}
    for event in events:
        if isinstance(event, CaseStarted):
            running[event.case.key] = event.case
        elif isinstance(event, CaseFinished):
            running.pop(event.result.case.key, None)
    return list(running.values())
