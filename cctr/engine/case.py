"""Take one case from its plan to its result."""

import time
from typing import NamedTuple

from cctr.engine.attempts import Attempts
from cctr.engine.evidence import Try, record
from cctr.engine.prepare import Prepared, Starved, Withheld, prepare
from cctr.engine.state import FileState
from cctr.model.events import Proposed
from cctr.model.observation import Cause, Refused
from cctr.model.plan import Case
from cctr.model.result import PASSING, Attempt, CaseResult, Failure, Revision, Status
from cctr.model.source import Diagnostic, Severity, warning
from cctr.plan.load import STDIN_PATH

_CMD_WARNING = "cmd.exe does not support multi-line commands; only the first line will execute"


class Outcome(NamedTuple):
    """`worked` is set if later cases can build on this one.

    `guarded` is set after a `SKIP:`, and `starved` if it was skipped for want of a value.
    """

    result: CaseResult
    worked: bool = False
    guarded: bool = False
    starved: bool = False


def not_run(case: Case, status: Status, reason: str) -> Outcome:
    return Outcome(
        CaseResult(case.info, status, 0.0, reason, case.text.command, None, case.warnings)
    )


def run_case(case: Case, file: FileState) -> Outcome:
    started = time.monotonic()
    try:
        return _attempted(prepare(case, file), started)
    except Withheld as withheld:
        outcome = not_run(case, withheld.status, withheld.reason)
        return outcome._replace(starved=isinstance(withheld, Starved))
    except (Refused, OSError) as error:
        message = str(error)
    except Exception as error:
        # A fault of the runner's own must not keep the teardown from running.
        message = f"cctr could not run this case: {error!r}"
    attempt = Attempt(1, time.monotonic() - started, failures=(Failure(Cause.ERROR, message),))
    result = not_run(case, Status.FAILED, "").result
    return Outcome(result._replace(seconds=attempt.seconds, attempt=attempt))


def _attempted(prepared: Prepared, started: float) -> Outcome:
    case, context, file = prepared
    attempts = Attempts(prepared)
    tried = attempts.run()
    if witness := file.run.options.witness:
        witness(case, tried.observation, context, file.run.redactor.hide)
    status, reason = _status(case, tried, attempts.retries)
    if status is Status.SKIPPED:
        return not_run(case, status, reason)._replace(guarded=True)
    diagnostics = (*case.warnings, *tried.judgement.warnings, *_remarks(case, tried, status))
    worked = not tried.judgement.misses
    if worked:
        for name, value in tried.judgement.captures.items():
            file.bind(name, value)
    result = CaseResult(
        case.info,
        status,
        time.monotonic() - started,
        reason,
        case.text.command,
        record(tried, prepared),
        diagnostics,
    )
    return Outcome(_with_options(result, prepared, tried), worked)


def _status(case: Case, tried: Try, retries: int) -> tuple[Status, str]:
    misses, known_bug = tried.judgement.misses, case.settings.xfail
    if not misses:
        return (Status.FAILED if known_bug else Status.FLAKY if retries else Status.PASSED), ""
    if misses[0].cause is Cause.INTERRUPT:
        return Status.INTERRUPTED, "interrupted"
    # A guard that speaks only on a retry may be telling of what the failed attempt broke.
    if tried.observation.skip_reason and not retries:
        return Status.SKIPPED, tried.observation.skip_reason
    return (Status.XFAILED, known_bug) if known_bug else (Status.FAILED, "")


def _remarks(case: Case, tried: Try, status: Status) -> list[Diagnostic]:
    remarks = []
    if status is Status.FLAKY:
        message = f"flaky: '{case.info.name}' passed only on attempt {tried.number}"
        remarks.append(warning("flaky", message, case.info.span))
    if tried.observation.note:
        remarks.append(
            Diagnostic(Severity.NOTE, "new-shell", tried.observation.note, case.info.span)
        )
    if case.settings.shell == "cmd" and "\n" in case.text.command:
        remarks.append(warning("cmd", _CMD_WARNING, case.info.span))
    return remarks


def _failed(result: CaseResult, *failures: Failure) -> CaseResult:
    assert result.attempt
    return result._replace(status=Status.FAILED, attempt=result.attempt._replace(failures=failures))


def _with_options(result: CaseResult, prepared: Prepared, tried: Try) -> CaseResult:
    case, context, file = prepared
    options, passed = file.run.options, result.status in PASSING
    if result.status is Status.FAILED and not tried.judgement.misses:
        message = f"it passed, but is marked as a known bug ({case.settings.xfail}); remove %xfail"
        result = _failed(result, Failure(Cause.UNEXPECTED_PASS, message))
    elif result.status is Status.FAILED and options.update:
        result = result._replace(diagnostics=(*result.diagnostics, *_propose(prepared, tried)))
    if passed and options.audit:
        from cctr.authoring.audit import audit

        findings, score = audit(
            case, tried.observation, context, file.suite.wanted, file.run.redactor.hide
        )
        result = result._replace(diagnostics=(*result.diagnostics, *findings), audit=score)
    if passed and options.strict and result.diagnostics:
        warnings = [found for found in result.diagnostics if found.severity is Severity.WARNING]
        if warnings:
            notes = tuple(found for found in result.diagnostics if found not in warnings)
            result = _failed(result._replace(diagnostics=notes), *map(_as_failure, warnings))
    if options.artifacts and case.settings.artifacts:
        from cctr.engine.artifacts import keeper

        result = result._replace(artifacts=keeper(file.suite).keep_files(case))
    return result


def _as_failure(found: Diagnostic) -> Failure:
    details = (found.hint,) if found.hint else ()
    return Failure(Cause.WARNING, f"{found.message} (--strict)", found.span, details=details)


def _propose(prepared: Prepared, tried: Try) -> list[Diagnostic]:
    from cctr.authoring.revise import revise

    case, context, file = prepared
    try:
        if case.info.file == STDIN_PATH:
            raise Refused("it came from standard input")
        if tried.withheld:
            raise Refused("the output may hold a secret")
        expected = revise(case, tried.observation, tried.judgement, context, file.run.redactor.hide)
    except Refused as refused:
        return [Diagnostic(Severity.NOTE, "not-updated", f"not updated: {refused}", case.info.span)]
    file.run.emit(Proposed(Revision(case.info, expected)))
    return []
