"""Take one case from its plan to its result.

`prepare` decides whether it runs and makes its `task`, `attempts` tries and judges it, `loop`
repeats it for `%for`, and `debts` notes what it leaves to be cleaned up.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cctr.check.verdict import Judged, Judgement
from cctr.directives.families.environment import ARTIFACT
from cctr.directives.families.tables import FOR
from cctr.directives.families.verdicts import XFAIL
from cctr.engine.case.attempts import Attempts, JudgedAttempt, evidence_of
from cctr.engine.case.loop import Loop
from cctr.engine.case.prepare import prepare
from cctr.engine.case.task import CaseScope, NotRun
from cctr.engine.scope import FileScope
from cctr.model.events import Proposed
from cctr.model.observation import Cause, Refused
from cctr.model.plan import Case, Role
from cctr.model.result import PASSING, Attempt, CaseResult, Failure, Reason, Status
from cctr.model.source import Diagnostic, Severity, warning

# The codes of the warnings that a command failed although its output matched.
_COMMAND_FAILED = ("nonzero-exit", "early-exit")


class Outcome(NamedTuple):
    """A case's result, and whether later cases can build on what it did."""

    result: CaseResult
    worked: bool = False


def not_run(case: Case, excuse: NotRun) -> Outcome:
    result = CaseResult(case.info, excuse.status, 0.0, excuse.reason, case.text.command)
    return Outcome(result._replace(diagnostics=case.warnings, why=excuse.why))


def run_case(case: Case, file: FileScope, attempts_before: int = 0) -> Outcome:
    def attempt(one: Case) -> Outcome:
        return _attempted(prepare(one, file), time.monotonic(), attempts_before)

    def whole() -> Outcome:
        if FOR not in case.settings:
            started, task = time.monotonic(), prepare(case, file)
            return _concluded(_attempted(task, started, attempts_before), task)
        loop = Loop(case, file)
        verdict = loop.run(lambda item: _guarded(item, partial(attempt, item), attempts_before))
        return _concluded(Outcome(*verdict), loop.task)

    return _guarded(case, whole, attempts_before)


def _guarded(case: Case, work: Callable[[], Outcome], attempts_before: int) -> Outcome:
    """The outcome of `work`, with any exception turned into a result."""
    started = time.monotonic()
    try:
        return work()
    except NotRun as excuse:
        return not_run(case, excuse)
    except (Refused, OSError) as error:
        failure = Failure(Cause.ERROR, str(error), getattr(error, "span", None))
    except Exception as error:
        # A fault of the runner's own must not keep the teardown from running.
        failure = Failure(Cause.ERROR, f"cctr could not run this case: {error!r}")
    attempt = Attempt(attempts_before + 1, time.monotonic() - started, failures=(failure,))
    result = not_run(case, NotRun(Status.FAILED, Reason.NOT_STARTED, "")).result
    return Outcome(result._replace(seconds=attempt.seconds, attempt=attempt))


def _attempted(task: CaseScope, started: float, attempts_before: int) -> Outcome:
    """Try a prepared case, and keep its captures if it passes."""
    case, attempts = task.case, Attempts(task, attempts_before)
    tried = attempts.run()
    seen, judgement = tried.observation, tried.judgement
    status, reason = _status(case, tried, attempts.retries)
    diagnostics = (*case.warnings, *judgement.warnings, *seen.remarks)
    if attempts.owing and status is not Status.SKIPPED:
        diagnostics += tuple(attempts.owing.remarks(not judgement.misses, seen.has_started))
    if status is Status.FLAKY:
        message = f"flaky: '{case.info.name}' passed only on attempt {tried.number}"
        diagnostics += (warning("flaky", message, case.info.span),)
    seconds, attempt = time.monotonic() - started, evidence_of(tried, task)
    why = None if seen.has_started else Reason.NOT_STARTED
    result = CaseResult(
        case.info, status, seconds, reason, case.text.command, attempt, diagnostics,
        why=why, started=time.time() - seconds, calls=tried.calls,
    )  # fmt: skip
    result, mended = _inspected(result, task, tried)
    if status is Status.SKIPPED:
        raise NotRun(status, Reason.GUARD, reason)
    if mended:
        attempts.go_on_with(seen, judgement := mended)
    if worked := not judgement.misses:
        for name, value in judgement.captures.items():
            task.scope.bind(name, value, case)
        for name, members in judgement.members.items():
            task.scope.names.add(name, members)
    return Outcome(result, worked)


def _concluded(outcome: Outcome, task: CaseScope) -> Outcome:
    """The outcome with `%xfail`, `--strict` and `%artifact` applied, once for all items."""
    (result, worked), case = outcome, task.case
    status = result.status
    if status is Status.FAILED and worked and result.attempt and not result.attempt.failures:
        message = f"it passed, but is marked as a known bug ({case.settings[XFAIL]}); remove %xfail"
        result = _failed(result, Failure(Cause.UNEXPECTED_PASS, message))
    # A step of teardown that did its work is not owed. Its warnings alone fail a strict run.
    codes = {found.code for found in result.diagnostics}
    is_done = case.info.role is Role.TEARDOWN and codes.isdisjoint(_COMMAND_FAILED)
    if result.diagnostics and status in PASSING and task.scope.run.options.strict and not is_done:
        result = strictly(result)
    if result.status is Status.FAILED:
        result = result._replace(diagnostics=result.diagnostics + case.if_failed)
    if ARTIFACT in case.settings:
        result = result._replace(
            artifacts=task.scope.suite.artifacts.keep_files(case, task.scratch)
        )
    return Outcome(result, worked)


def _status(case: Case, tried: JudgedAttempt, retries: int) -> tuple[Status, str]:
    misses, known_bug = tried.judgement.misses, case.settings[XFAIL]
    if not misses:
        if tried.observation.was_gone:
            return Status.PASSED, f"it was not there: {tried.observation.ending}"
        return (Status.FAILED if known_bug else Status.FLAKY if retries else Status.PASSED), ""
    if misses[0].cause is Cause.INTERRUPT:
        return Status.INTERRUPTED, "interrupted"
    # A guard that speaks only on a later attempt may be telling of what an earlier one broke.
    if tried.observation.skip_reason and tried.number == 1:
        return Status.SKIPPED, tried.observation.skip_reason
    return (
        (Status.XFAILED, known_bug)
        if known_bug and not tried.could_not_run
        else (Status.FAILED, "")
    )


def _inspected(
    result: CaseResult, task: CaseScope, tried: JudgedAttempt
) -> tuple[CaseResult, Judgement | None]:
    """The result with the remarks of `--audit` and `-u`, and the judgement of a revised block."""
    run, mended = task.scope.run, None
    for inspector in run.options.inspectors:
        judged = Judged(
            task.case, result.status, tried.observation, task.context, tried.judgement,
            run.redactor.hide, task.scope.suite.used, tried.withheld,
        )  # fmt: skip
        if remarks := inspector(judged):
            diagnostics = (*result.diagnostics, *remarks.diagnostics)
            result = result._replace(diagnostics=diagnostics, audit=remarks.audit or result.audit)
            if remarks.revision:
                run.emit(Proposed(remarks.revision))
                mended = remarks.mended
    return result, mended


def _failed(result: CaseResult, *failures: Failure) -> CaseResult:
    assert result.attempt
    return result._replace(status=Status.FAILED, attempt=result.attempt._replace(failures=failures))


def strictly(result: CaseResult) -> CaseResult:
    """The result with each of its warnings as a failure."""
    warnings = [found for found in result.diagnostics if found.severity is Severity.WARNING]
    notes = tuple(found for found in result.diagnostics if found not in warnings)
    failures = map(_as_failure, warnings)
    return _failed(result._replace(diagnostics=notes), *failures) if warnings else result


def _as_failure(found: Diagnostic) -> Failure:
    details = (found.hint,) if found.hint else ()
    return Failure(Cause.WARNING, f"{found.message} (--strict)", found.span, details=details)
