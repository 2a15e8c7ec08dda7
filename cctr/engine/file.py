"""Run the cases of one file from top to bottom, with the cascade of `%require`."""

from pathlib import Path

from cctr.directives.choosing import REQUIRE
from cctr.engine.case import Outcome, not_run, run_case
from cctr.engine.prepare import take_ports
from cctr.engine.scope import FileScope, SuiteScope
from cctr.engine.task import NotRun
from cctr.model.document import ShownFile
from cctr.model.events import CaseFinished, CaseStarted
from cctr.model.plan import Case, File, Role
from cctr.model.result import Reason, Status
from cctr.model.source import Span
from cctr.process import workspace
from cctr.syntax.placeholders import filled_name

_FATES = {
    Status.SKIPPED: "was skipped",
    Status.BLOCKED: "was blocked",
    Status.INTERRUPTED: "was interrupted",
    Status.NOT_RUN: "did not run",
}


def run_file(
    file: File, role: Role, suite: SuiteScope, cascade: NotRun | None = None
) -> NotRun | None:
    """Given a cascade, it only reports. The result is what setup makes of the rest of its suite."""
    for_suite = None
    with FileScope(suite, role) as scope:
        shown = list(file.files)
        for case in file.cases:
            while shown and shown[0].line < case.text.line and cascade is None:
                _write(shown.pop(0), file.path, scope)
            if cascade is None and scope.must_stop():
                cascade = NotRun(Status.NOT_RUN, Reason.STOPPED, _why_stopped(scope))
            result, worked = _report(case, scope, cascade)
            if cascade is None and not worked and role is not Role.TEARDOWN:
                cascade = _cascade_of(case, result.status, result.why, result.reason)
                if result.status is Status.FAILED:
                    for_suite = NotRun(Status.SKIPPED, Reason.SETUP_FAILED, "setup failed")
                elif result.why is Reason.LACKING or result.why is Reason.GUARD:
                    for_suite = for_suite or NotRun(result.status, result.why, result.reason)
    return for_suite


def _write(shown: ShownFile, document: str, scope: FileScope) -> None:
    path = Path(workspace.work_directory(scope.suite.scratch), shown.path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(shown.text, "utf-8")
    except OSError as error:
        message = f"cannot write {shown.path}: {error.strerror}"
        scope.suite.error("workspace", message, Span(document, shown.line))


def _why_stopped(scope: FileScope) -> str:
    if scope.role is Role.TEARDOWN:
        return "teardown was abandoned"
    return "the run was interrupted" if scope.alarm.is_set else "stopped at the first failure"


def _report(case: Case, scope: FileScope, cascade: NotRun | None) -> Outcome:
    run = scope.run
    if cascade is None and "<<" in case.info.name:
        take_ports(case.settings, scope)
        constants = {name: value for name, value in scope.bindings.items() if value.constant}
        case = case._replace(info=case.info._replace(name=filled_name(case.info.name, constants)))
    if cascade is None or cascade.status is not Status.NOT_RUN:
        run.emit(CaseStarted(case.info))
    if scope.role is Role.TEARDOWN:
        workspace.restore(scope.suite.scratch)
    result, worked = outcome = not_run(case, cascade) if cascade else run_case(case, scope)
    for name in () if worked else case.defines:
        scope.suite.names.lost[name] = f"'{case.info.name}' {_FATES.get(result.status, 'failed')}"
        if scope.role is not Role.TEARDOWN:
            scope.bindings.pop(name, None)
    run.emit(CaseFinished(result))
    if result.status is Status.FAILED and run.options.fail_fast:
        run.control.halted = True
    scope.suite.services.report_faults()
    return outcome


def _cascade_of(case: Case, status: Status, why: Reason | None, reason: str) -> NotRun | None:
    if not (case.settings[REQUIRE] or (why is Reason.GUARD and case.info.role is Role.SETUP)):
        return None
    if status in (Status.FAILED, Status.XFAILED):
        reason = f"required test '{case.info.name}' failed"
        return NotRun(Status.SKIPPED, Reason.REQUIRED_FAILED, reason)
    # A `%skip` is the author's choice, but a case that lacks a value has not done its job.
    if why and why in (Reason.GUARD, Reason.NO_VALUE, Reason.LACKING):
        return NotRun(status, why, reason)
    return None
