"""What is kept of an attempt: free of secrets first, and then cut to size."""

from typing import NamedTuple

from cctr.check.verdict import Judgement
from cctr.drivers.protocol import Service
from cctr.engine.task import CaseScope
from cctr.model.coverage import Call
from cctr.model.observation import Cause, Data, Exhibit, Observation, Refused
from cctr.model.result import Attempt, Failure, ServiceLog
from cctr.model.source import Span

BRIEF = 2000
FULL = 20_000
_WITHHELD = "the output is not shown, since the secret that it should hold was not found in it"


class Try(NamedTuple):
    """An attempt, with its secrets. `log_marks` has the size of each service's log before it.

    `withheld` is set if the output may hold a secret that could not be made out, and `hopeless`
    if the case cannot run as it is written.
    """

    number: int
    seconds: float
    observation: Observation
    judgement: Judgement
    log_marks: dict[Service, int]
    withheld: bool = False
    hopeless: bool = False
    calls: tuple[Call, ...] = ()
    # The place to blame for a refusal.
    blame: Span | None = None
    is_unjudged: bool = False

    @property
    def could_not_run(self) -> bool:
        """Whether it says nothing of the program, as with a missing command or variable."""
        seen = self.observation
        if self.hopeless or not seen.has_started:
            return True
        causes = {miss.cause for miss in self.judgement.misses}
        return (seen.exit_status in (126, 127) and Cause.EXIT in causes) or self.is_unjudged

    @property
    def is_final(self) -> bool:
        """Whether another try could not change the outcome."""
        seen = self.observation
        gave_up = self.hopeless or bool(seen.skip_reason) or seen.cut_short is Cause.INTERRUPT
        # A good answer later does not make up for one that broke the contract.
        has_drifted = any(miss.cause is Cause.CONTRACT for miss in self.judgement.misses)
        return gave_up or not self.judgement.misses or (has_drifted and not seen.is_server_error)


def evidence_of(tried: Try, task: CaseScope, length: int = FULL) -> Attempt:
    observation, misses = tried.observation, tried.judgement.misses
    attempt = Attempt(tried.number, tried.seconds, observation.exit_status)
    if not misses:
        return attempt
    redactor = task.scope.run.redactor
    failures = tuple(
        Failure(found.cause, "the output does not match", details=(_WITHHELD,))
        if tried.withheld and found.cause is Cause.TEXT
        else _without_values(found.explain(redactor.hide), tried.withheld)
        for found in misses
    )
    if tried.blame:
        failures = (failures[0]._replace(span=tried.blame), *failures[1:])
    failures += tuple(
        Failure(Cause.EXIT, found.message, details=tuple(found.hint.splitlines()))
        for found in observation.causes
    )
    logs = tuple(
        ServiceLog(service.name, redactor.excerpt(text, length, is_cut=True))
        for service in task.scope.services
        if service.starter is not task and (text := service.logged(tried.log_marks.get(service, 0)))
    )
    shown = "" if tried.withheld else observation.output
    output = redactor.excerpt(shown, length, is_cut=bool(observation.cut_short))
    exhibits = tuple(
        Exhibit(title, redactor.excerpt(text, length, is_cut=bool(observation.cut_short)))
        for title, text in (() if tried.withheld else observation.exhibits())
    )
    return attempt._replace(
        failures=failures, output=output, logs=logs, references=_references(task), exhibits=exhibits
    )


def _without_values(failure: Failure, withheld: bool) -> Failure:
    """A broken contract or constraint is told by quoting the output."""
    is_quoting = withheld and failure.cause in (Cause.CONTRACT, Cause.CONSTRAINT)
    return (
        failure._replace(variables=(), details=(_WITHHELD,), breaches=()) if is_quoting else failure
    )


def _references(task: CaseScope) -> tuple[tuple[str, str], ...]:
    try:
        parts = task.fill(task.case.command)
    except Refused:
        return ()
    values = {part.source: part.text for part in parts if isinstance(part, Data)}
    return tuple(
        (name, task.scope.run.redactor.excerpt(text, BRIEF)) for name, text in values.items()
    )
