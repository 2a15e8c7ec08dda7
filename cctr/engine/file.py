"""Run the cases of one file from top to bottom, with the cascade of `%require`."""

from typing import NamedTuple

from cctr.engine.case import Outcome, not_run, run_case
from cctr.engine.prepare import take_ports
from cctr.engine.state import FileState, SuiteState
from cctr.model.events import CaseFinished, CaseStarted
from cctr.model.plan import Case, File, Role
from cctr.model.result import SETUP_FAILED_REASON, Status
from cctr.plan.names import filled_name
from cctr.process import workspace


class Cascade(NamedTuple):
    """What becomes of the cases that follow."""

    status: Status
    reason: str


SETUP_FAILED = Cascade(Status.SKIPPED, SETUP_FAILED_REASON)


def run_file(
    file: File, role: Role, suite: SuiteState, cascade: Cascade | None = None
) -> Cascade | None:
    """Given a cascade, it only reports. The result is what setup makes of the rest of its suite."""
    state = FileState(suite, role)
    for_suite = None
    try:
        for case in file.cases:
            if cascade is None and state.must_stop():
                cascade = Cascade(Status.NOT_RUN, _why_stopped(state))
            outcome = _report(case, state, cascade)
            if cascade is None and not outcome.worked and role is not Role.TEARDOWN:
                cascade = _cascade_of(case, outcome)
                if outcome.result.status is Status.FAILED:
                    for_suite = SETUP_FAILED
                elif outcome.result.status is Status.BLOCKED:
                    for_suite = for_suite or Cascade(Status.BLOCKED, outcome.result.reason)
                elif outcome.guarded:
                    for_suite = for_suite or cascade
    finally:
        _end_file(state)
    return for_suite


def _why_stopped(state: FileState) -> str:
    if state.role is Role.TEARDOWN:
        return "teardown was abandoned"
    return "the run was interrupted" if state.alarm.is_set else "stopped at the first failure"


def _report(case: Case, state: FileState, cascade: Cascade | None) -> Outcome:
    run = state.run
    if cascade is None and "<<" in case.info.name:
        take_ports(case.settings, state)
        constants = {name: value for name, value in state.bindings.items() if value.constant}
        case = case._replace(info=case.info._replace(name=filled_name(case.info.name, constants)))
    if cascade is None or cascade.status is not Status.NOT_RUN:
        run.emit(CaseStarted(case.info))
    if state.role is Role.TEARDOWN:
        workspace.restore(state.suite.scratch)
    outcome = not_run(case, *cascade) if cascade else run_case(case, state)
    result = outcome.result
    if not outcome.worked:
        for name in case.defines:
            state.suite.lost[name] = f"'{case.info.name}' {_FATES.get(result.status, 'failed')}"
            if state.role is not Role.TEARDOWN:
                state.bindings.pop(name, None)
    run.emit(CaseFinished(result))
    if result.status is Status.FAILED and run.options.fail_fast:
        run.control.halted = True
    if state.suite.services:
        from cctr.engine.services import report_deaths

        report_deaths(state.suite)
    return outcome


_FATES = {
    Status.SKIPPED: "was skipped",
    Status.BLOCKED: "was blocked",
    Status.INTERRUPTED: "was interrupted",
    Status.NOT_RUN: "did not run",
}


def _cascade_of(case: Case, outcome: Outcome) -> Cascade | None:
    status, reason = outcome.result.status, outcome.result.reason
    if not (case.settings.require or (outcome.guarded and case.info.role is Role.SETUP)):
        return None
    if status in (Status.FAILED, Status.XFAILED):
        return Cascade(Status.SKIPPED, f"required test '{case.info.name}' failed")
    # A `%skip` is the author's choice, but a case that lacks a value has not done its job.
    if outcome.guarded or outcome.starved or status is Status.BLOCKED:
        return Cascade(status, reason)
    return None


def _end_file(state: FileState) -> None:
    suite = state.suite
    for shell in state.shells.values():
        shell.close(state.limits(None))
    if suite.http:
        suite.http.forget_cookies()
    if suite.services and state.role is Role.TEST:
        from cctr.engine.services import stop_services

        stop_services(suite, state)
