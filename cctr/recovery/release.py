"""Finish the life of a suite whose runner was killed: teardown, services, work directory."""

import os
from collections.abc import Iterator

from cctr.directives.choosing import SKIP
from cctr.directives.environment import ENV, Variable
from cctr.directives.scopes import LET
from cctr.directives.services import ORDERS, PORT
from cctr.engine.file import pay, run_file
from cctr.engine.scope import Debt, FileScope, RunScope, SuiteScope
from cctr.engine.suite import Nest, tear_down
from cctr.engine.task import NotRun
from cctr.model.document import names_of
from cctr.model.events import CaseFinished, Event, Problem
from cctr.model.plan import Case, Role
from cctr.model.result import CaseResult, Reason, Status
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process import workspace
from cctr.recovery import orphans
from cctr.recovery.owed import Owed

_WAITS = NotRun(Status.NOT_RUN, Reason.STOPPED, "a suite below is not torn down yet")


class Recovery:
    """The runner of suites whose teardown files hold only the steps that are left.

    It is a subscriber too, and so keeps its picture of what remains up to date.
    """

    def __init__(self, owed: dict[str, Owed]) -> None:
        self._owed = owed

    def __call__(self, event: Event) -> None:
        if isinstance(event, CaseFinished):
            self._owed[event.result.case.suite].add(event, in_recovery=True)

    def run_suite(self, nest: Nest, run: RunScope, outer: SuiteScope | None = None) -> None:
        owed = self._owed.get(nest.suite.name)
        if owed is None or not owed.needs_recovery:
            for result in list(owed.undone.values()) if owed else ():
                run.emit(CaseFinished(result))
            return self._run_inner(nest, run, outer)
        scratch = owed.scratches[-1]
        is_usable = scratch == owed.in_use and _has_work_directory(scratch)
        scope = SuiteScope(
            nest.suite, run, scratch if is_usable else workspace.scratch_name(), outer
        )
        with run.guard(nest.suite), scope:
            scope.is_kept = True
            _restore(scope, owed, is_usable)
            self._run_inner(nest, run, scope)
            _release(scope, owed, _WAITS if self._has_to_wait(owed) else None)
            owed.is_finished = owed.has_begun = True
            # Steps that are still to run need the services and the files.
            scope.is_kept = run.options.keep or owed.is_kept or owed.needs_recovery
            if not scope.is_kept:
                scope.services.stop()
                _clear_away(owed, scope)
        return None

    def _run_inner(self, nest: Nest, run: RunScope, outer: SuiteScope | None) -> None:
        run.crew.run_all(len(nest.inner), lambda n: self.run_suite(nest.inner[n], run, outer))

    def _has_to_wait(self, shared: Owed) -> bool:
        """For any suite below, even one that the paths do not lead to."""
        inner = (owed for owed in self._owed.values() if owed.outer == shared.name)
        return any(owed.needs_recovery or self._has_to_wait(owed) for owed in inner)


def _has_work_directory(scratch: str) -> bool:
    return orphans.is_scratch(scratch) and os.path.isdir(workspace.work_directory(scratch))


def _note(scope: SuiteScope, message: str) -> None:
    name = scope.suite.name
    scope.run.emit(Problem(Diagnostic(Severity.NOTE, "recovery", message, Span(name)), name))


def _restore(scope: SuiteScope, owed: Owed, is_usable: bool) -> None:
    """Give the scope the directory, the names and the services that it had."""
    suite = scope.suite
    for case in owed.running.values():
        if case.role is not Role.TEARDOWN:
            # The result of an independent case waits for those before it.
            fate = "may have been cut off" if case.independent else "was cut off"
            message = f"'{case.name}' {fate}, and the log lacks whatever it created"
            scope.run.emit(Problem(warning("cut-off", message, case.span), suite.name))
    if not is_usable and (owed.unpaid or (suite.teardown and suite.teardown.cases)):
        workspace.create(scope.scratch, suite.fixture)
        _note(scope, "the work directory is gone, so teardown has a fresh one")
    values = {name: value for name, value in owed.values.items() if value}
    scope.for_teardown.restore(values, owed.members)
    # What setup chose must not be chosen anew.
    for file in filter(None, (other.setup for other in (suite, *suite.outers()))):
        scope.of_setup.evaluated.update(let.span for let in file.settings[LET])
        for port in file.settings[PORT]:
            if port.name in values:
                scope.run.resource(port, values[port.name]._replace)
    scope.services.own += (orphans.Orphan(started, scratch) for started, scratch in owed.services)


def _release(scope: SuiteScope, owed: Owed, cascade: NotRun | None) -> None:
    """The debts of test files, and then the same end that the suite would have had."""
    owed.undone.clear()
    adopted, steps = {service.name for service in scope.services}, []
    of_tests = list(_debts(scope, owed, {Role.TEST}))
    scope.debts += _debts(scope, owed, {Role.SETUP, Role.TEARDOWN})
    pay(of_tests, cascade=cascade)
    if file := scope.suite.teardown:
        for case, secrets in _with_lost_secrets(file.cases, owed):
            if secrets:
                run_file(file._replace(cases=(case,)), Role.TEARDOWN, scope, _blocked(secrets))
            else:
                steps.append(_without_restarts(case, adopted))
        scope.suite = scope.suite._replace(teardown=file._replace(cases=tuple(steps)))
    tear_down(scope, cascade)


def _debts(scope: SuiteScope, owed: Owed, roles: set[Role]) -> Iterator[Debt]:
    """Those that can be paid. The others are reported here."""
    for debt in (debt for debt in owed.unpaid if debt.role in roles):
        if not (step := owed.steps.get(debt)):
            reason = f"the paths lead to no '%defer {debt.command}' in this file"
            scope.run.emit(CaseFinished(CaseResult(debt.step, Status.NOT_RUN, reason=reason)))
            continue
        row = {name: value for name, value in debt.values if value}
        address = [Variable(n[1:], (row.pop(n).text or "",)) for n in list(row) if n[0] == "$"]
        if address:
            variables = (*step.settings[ENV], *address)
            step = step._replace(settings=step.settings.changed(ENV, variables))
        read = step.uses.union(*(names_of(c) for n, c in step.cells.items() if n in step.uses))
        cells = {name: cell for name, cell in step.cells.items() if name in row}
        step = step._replace(info=debt.step._replace(file=step.info.file), row=row, cells=cells)
        own = scope.enter_context(FileScope(scope, Role.TEARDOWN))
        is_part = os.path.dirname(debt.scratch) == scope.scratch
        if is_part and os.path.isdir(workspace.work_directory(debt.scratch)):
            own.work_in(debt.scratch)
        if secrets := {name for name, value in debt.values if not value} & read:
            pay([Debt(step, own)], cascade=_blocked(secrets))
        else:
            yield Debt(step, own)


def _blocked(secrets: set[str]) -> NotRun:
    names = ", ".join(f"<<{name}>>" for name in sorted(secrets))
    return NotRun(
        Status.BLOCKED, Reason.LOST_SECRET, f"needs a secret, which no log holds: {names}"
    )


def _with_lost_secrets(steps: tuple[Case, ...], owed: Owed) -> Iterator[tuple[Case, set[str]]]:
    """Each step, with the secret captures that alone keep it from running."""
    known = {*owed.values, *owed.members}
    lost = {name for name, value in owed.values.items() if value is None}
    for step in steps:
        is_skipped = not step.uses <= known.union(step.row or (), step.defines) or any(
            skip.condition is None for skip in step.settings[SKIP]
        )
        secrets = set() if is_skipped else lost & step.uses
        yield step, secrets
        known |= step.defines
        lost = lost | step.defines if secrets else lost - step.defines


def _without_restarts(case: Case, adopted: set[str]) -> Case:
    """The log does not say how a service was started, so it stays up as it is."""
    orders = tuple(o for o in case.settings[ORDERS] if not (o.restart and o.service in adopted))
    return case._replace(settings=case.settings.changed(ORDERS, orders))


def _clear_away(owed: Owed, scope: SuiteScope) -> None:
    for started, scratch in reversed(owed.services):
        if orphans.stop_service(started.process, scratch):
            _note(scope, f"stopped the service '{started.service}'")
        elif not started.process.birth:
            name, pid = started.service, started.process.pid
            _note(scope, f"nothing proves that process {pid} is the service '{name}'; check it")
    for scratch in dict.fromkeys([*owed.scratches, scope.scratch]):
        for leader in orphans.unlogged_services(scratch):
            orphans.stop_service(leader, scratch)
            _note(scope, "stopped a service that had only just started")
        if others := orphans.started_in(scratch):
            ids = ", ".join(str(process.pid) for process in others)
            _note(scope, f"processes that are no services still run: {ids}")
        if orphans.is_scratch(scratch):
            scope.run.remove(scratch)
        elif os.path.lexists(scratch):
            _note(scope, f"{scratch} is not plainly a directory of cctr's, and was left alone")
