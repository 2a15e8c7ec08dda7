"""Run the cases of one file in order, independent neighbours at once, and then pay its debts."""

import os
from contextlib import suppress
from itertools import groupby

from cctr.directives.families.choosing import REQUIRE
from cctr.engine.case import Outcome, not_run, run_case
from cctr.engine.case.debts import note_result
from cctr.engine.case.initial_values import define_constants
from cctr.engine.case.task import NotRun
from cctr.engine.crew import at_once
from cctr.engine.scope import Debt, FileScope, SuiteScope
from cctr.model.events import CaseEnded, CaseFinished, CaseStarted, StepDone, Subscriber
from cctr.model.observation import Refused
from cctr.model.plan import Case, File, Role
from cctr.model.result import CaseResult, Reason, Status, has_run, is_still_owed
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
    file: File,
    role: Role,
    suite: SuiteScope,
    cascade: NotRun | None = None,
    publish: Subscriber | None = None,
) -> NotRun | None:
    """Run a file or, given a `cascade`, report its cases as not run for that reason.

    If it is a setup, the result says why the rest of its suite cannot run.
    """
    run = _FileRun(file, FileScope(suite, role, publish), cascade)
    try:
        run.cases()
    finally:
        run.scope.names.join()
        if role is Role.SETUP and run.scope.debts:
            suite.debts += run.scope.debts
            suite.push(run.scope)
        else:
            with run.scope:
                pay(run.scope.debts, publish)
    return run.for_suite


def pay(
    debts: list[Debt], publish: Subscriber | None = None, cascade: NotRun | None = None
) -> None:
    """Run the steps that `%defer` owes, the last first, each in the scope of its case."""
    for step, scope in reversed(debts):
        scope.begin_teardown(publish)
        _run_and_report(step, scope, cascade)


class _FileRun:
    """One pass through the cases of a file."""

    def __init__(self, file: File, scope: FileScope, cascade: NotRun | None) -> None:
        self.file = file
        self.scope = scope
        self.cascade = cascade
        self.for_suite: NotRun | None = None
        self.unwritten = list(reversed(file.files))

    def cases(self) -> None:
        file, scope = self.file, self.scope
        scope.top = scope.suite.places[file.path], -1
        if not (self.cascade or scope.must_stop()):
            if file.independent and (file.files or any(map(_needs_a_copy, file.cases))):
                self.cascade = _copy_failure(scope, Span(file.path))
            # The first case meets the same obstacle, and fails with it.
            with suppress(Refused, OSError):
                define_constants(file.settings, scope)
        # A file that a document shows stands between the cases around it.
        for (is_independent, _), group in groupby(file.cases, self.neighbourhood):
            cases = list(group)
            self.write_files_above(cases[0])
            if is_independent and not self.cascade:
                self.at_once(cases)
            else:
                for case in cases:
                    self.heed(case, _run_and_report(case, scope, self.cascade))

    def neighbourhood(self, case: Case) -> tuple[bool, int]:
        """A key that is equal for neighbouring cases which may run at once."""
        files = self.file.files
        return case.info.independent, sum(f.line < case.text.line for f in files) if files else 0

    def at_once(self, cases: list[Case]) -> None:
        scope = self.scope
        troubles: dict[int, Outcome] = {}
        debts: dict[int, list[Debt]] = {}
        spares = workspace.SpareParts(scope.suite.scratch)

        def alone(number: int, publish: Subscriber) -> None:
            case, own = cases[number], FileScope(scope.suite, scope.role, publish, scope)
            try:
                is_copied = _needs_a_copy(case) and not own.must_stop()
                cascade = _copy_failure(own, case.info.span, spares) if is_copied else None
                if not (outcome := _run_and_report(case, own, cascade)).worked:
                    troubles[number] = outcome
            finally:
                # Its debts are paid in its own directory, and with its own cookies.
                if own.debts:
                    debts[number] = own.debts
                    scope.push(own)
                else:
                    own.close()

        scope.names.join()
        try:
            at_once(scope.run.crew, len(cases), scope.publish, alone)
        finally:
            spares.close()
            scope.debts += (debt for number in sorted(debts) for debt in debts[number])
        for number in sorted(troubles):
            self.heed(cases[number], troubles[number])
        if scope.role is Role.TEARDOWN:
            scope.names = scope.suite.for_teardown.names(scope.names)

    def heed(self, case: Case, outcome: Outcome) -> None:
        """Note whether the outcome of a case keeps the later ones from running."""
        result = outcome.result
        if self.cascade or outcome.worked or self.scope.role is Role.TEARDOWN:
            return
        self.cascade = _cascade_of(case, result)
        if result.status is Status.FAILED:
            self.for_suite = NotRun(Status.SKIPPED, Reason.SETUP_FAILED, "setup failed")
        elif result.why is Reason.LACKING or result.why is Reason.GUARD:
            self.for_suite = self.for_suite or NotRun(result.status, result.why, result.reason)

    def write_files_above(self, case: Case) -> None:
        while self.unwritten and self.unwritten[-1].line < case.text.line and not self.cascade:
            line, name, text = self.unwritten.pop()
            path = os.path.join(workspace.work_directory(self.scope.scratch), name)
            try:
                if not self.scope.must_stop():
                    os.makedirs(os.path.dirname(path), exist_ok=True)
                    with open(path, "w", encoding="utf-8") as file:
                        file.write(text)
            except OSError as error:
                message = f"cannot write {name}: {error.strerror}"
                self.scope.suite.error("workspace", message, Span(self.file.path, line))


def _needs_a_copy(case: Case) -> bool:
    return any(step.script for step in case.steps)


def _copy_failure(
    scope: FileScope, span: Span, spares: workspace.SpareParts | None = None
) -> NotRun | None:
    """Give the scope its own copy of the work directory, or say why it has none."""
    try:
        scope.copy_work_directory(spares)
    except (OSError, RecursionError) as error:
        scope.suite.error("workspace", f"the work directory could not be copied: {error}", span)
        return NotRun(Status.NOT_RUN, Reason.STOPPED, "there is no work directory")
    return None


def _why_stopped(scope: FileScope) -> str:
    if scope.role is Role.TEARDOWN:
        return "teardown was abandoned"
    if scope.alarm.is_set:
        return "the run was interrupted"
    return scope.run.control.fault or "stopped at the first failure"


def _run_and_report(case: Case, scope: FileScope, cascade: NotRun | None) -> Outcome:
    """Run a case unless something prevents it, and publish its result."""
    run, names = scope.run, scope.names
    if cascade is None and scope.must_stop():
        cascade = NotRun(Status.NOT_RUN, Reason.STOPPED, _why_stopped(scope))
    if cascade is None and "<<" in case.info.name:
        define_constants(case.settings, scope, case)
        ports = {name: value for name, value in names.values.items() if value.constant}
        case = case._replace(info=case.info._replace(name=filled_name(case.info.name, ports)))
    if cascade is None or cascade.status is not Status.NOT_RUN:
        run.emit(CaseStarted(case.info))
    if cascade is None and scope.role is not Role.TEARDOWN and run.control.fault:
        cascade = NotRun(Status.NOT_RUN, Reason.STOPPED, run.control.fault)
    if scope.role is Role.TEARDOWN and cascade is None:
        workspace.restore(scope.scratch)
    result, worked = not_run(case, cascade) if cascade else _run(case, scope)
    if scope.suite.review:
        result = scope.suite.review(case, result)
    for name in () if worked else case.defines:
        fate = f"'{case.info.name}' {_FATES.get(result.status, 'failed')}"
        names.lost[name] = fate
        scope.suite.for_teardown.lose(name, fate, scope.rank(case))
        if scope.role is not Role.TEARDOWN and name not in case.extends:
            names.values.pop(name, None)
    note_result(case, result, scope)
    if scope.is_among_others:
        run.emit(CaseEnded(result))
        if scope.role is Role.TEARDOWN and has_run(result) and not is_still_owed(result):
            run.emit(StepDone(case.info, result.status))
    scope.publish(CaseFinished(result))
    if result.status is Status.FAILED and run.options.fail_fast:
        run.control.halted = True
    scope.services.report_faults()
    return Outcome(result, worked)


def _run(case: Case, scope: FileScope) -> Outcome:
    if holder := scope.run.options.holder:
        from cctr.engine.case.holding import run_held

        return run_held(case, scope, holder)
    outcome, promise = run_case(case, scope), scope.suite.suite.promise
    result, attempt = outcome.result, outcome.result.attempt
    if promise and attempt and result.status is Status.FAILED:
        attempt = attempt._replace(exhibits=(*attempt.exhibits, promise.exhibit(case.info)))
        return outcome._replace(result=result._replace(attempt=attempt))
    return outcome


def _cascade_of(case: Case, result: CaseResult) -> NotRun | None:
    """The reason why the cases after this one cannot run, if there is one."""
    status, why = result.status, result.why
    if not (case.settings[REQUIRE] or (why is Reason.GUARD and case.info.role is Role.SETUP)):
        return None
    if status in (Status.FAILED, Status.XFAILED):
        reason = f"required test '{case.info.name}' failed"
        return NotRun(Status.SKIPPED, Reason.REQUIRED_FAILED, reason)
    # A `%skip` is the author's choice, but a case that lacks a value has not done its job.
    if why and why in (Reason.GUARD, Reason.NO_VALUE, Reason.LACKING):
        return NotRun(status, why, result.reason)
    return None
