"""What is kept of an attempt: free of secrets first, and then cut to size."""

from typing import NamedTuple

from cctr.check.references import fill
from cctr.check.verdict import Judgement
from cctr.engine.prepare import Prepared
from cctr.model.observation import Cause, Data, Observation, Refused
from cctr.model.result import Attempt, Failure, ServiceLog
from cctr.redact import Redactor

BRIEF = 2000
FULL = 20_000
_WITHHELD = "the output is not shown, since the secret that it should hold was not found in it"


class Try(NamedTuple):
    """`log_marks` has the size that each service's log had before it.

    `withheld` is set if the output may hold a secret that could not be made out, and `hopeless`
    if the case cannot run as it is written.
    """

    number: int
    seconds: float
    observation: Observation
    judgement: Judgement
    log_marks: dict[str, int]
    withheld: bool = False
    hopeless: bool = False

    @property
    def is_final(self) -> bool:
        """Whether another try could not change the outcome."""
        seen = self.observation
        gave_up = self.hopeless or bool(seen.skip_reason) or seen.cut_short is Cause.INTERRUPT
        return gave_up or not self.judgement.misses


def excerpt(redactor: Redactor, text: str, length: int, is_cut: bool = False) -> str:
    """Both ends of a long text. Only these are searched for secrets."""
    end, half = len(text), length // 2
    if end <= length:
        return redactor.hide_part(text, 0, end, is_cut)
    head = redactor.hide_part(text, 0, half)
    tail = redactor.hide_part(text, end - half, end, is_cut)
    return f"{head}[… {end - 2 * half:,} characters …]{tail}"


def record(tried: Try, prepared: Prepared, length: int = FULL) -> Attempt:
    observation, misses = tried.observation, tried.judgement.misses
    attempt = Attempt(tried.number, tried.seconds, observation.exit_status)
    if not misses:
        return attempt
    redactor = prepared.file.run.redactor
    failures = tuple(
        Failure(found.cause, "the output does not match", details=(_WITHHELD,))
        if tried.withheld and found.cause is Cause.TEXT
        else found.explain(redactor.hide)
        for found in misses
    )
    logs = tuple(
        ServiceLog(service.name, excerpt(redactor, text, length, is_cut=True))
        for service, starter in prepared.file.suite.services
        if starter.case is not prepared.case
        and (text := service.logged(tried.log_marks.get(service.log, 0)))
    )
    shown = "" if tried.withheld else observation.output
    output = excerpt(redactor, shown, length, is_cut=bool(observation.cut_short))
    return attempt._replace(
        failures=failures, output=output, logs=logs, references=_references(prepared)
    )


def _references(prepared: Prepared) -> tuple[tuple[str, str], ...]:
    case, context, file = prepared
    try:
        parts = fill(case.command, context)
    except Refused:
        return ()
    values = {part.source: part.text for part in parts if isinstance(part, Data)}
    return tuple((name, excerpt(file.run.redactor, text, BRIEF)) for name, text in values.items())
