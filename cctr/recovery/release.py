"""Finish the life of a suite whose runner was killed: teardown, services, work directory."""

import os
import signal
from collections.abc import Iterator
from typing import NoReturn

from cctr.directives.choosing import SKIP
from cctr.directives.services import ORDERS, PORT
from cctr.engine.file import run_file
from cctr.engine.names import names_for_step
from cctr.engine.scope import RunScope, SuiteScope
from cctr.engine.suite import tear_down
from cctr.engine.task import NotRun
from cctr.model.events import CaseFinished, Event, Problem, ServiceStarted
from cctr.model.observation import Refused
from cctr.model.plan import Case, File, Role, Suite
from cctr.model.result import Reason, Status
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process import workspace
from cctr.recovery import orphans
from cctr.recovery.owed import Owed


class Recovery:
    """The runner of suites whose teardown files hold only the steps that are left.

    It is a subscriber too, and so keeps its picture of what remains up to date.
    """

    def __init__(self, owed: dict[str, Owed]) -> None:
        self._owed = owed

    def __call__(self, event: Event) -> None:
        if isinstance(event, CaseFinished):
            self._owed[event.result.case.suite].add(event, in_recovery=True)

    def run_suite(self, suite: Suite, run: RunScope) -> None:
        owed = self._owed[suite.name]
        if not owed.needs_recovery:
            for result in list(owed.undone.values()):
                run.emit(CaseFinished(result))
            return
        scratch = owed.scratches[-1]
        is_usable = scratch == owed.in_use and _has_work_directory(scratch)
        with SuiteScope(suite, run, scratch if is_usable else workspace.scratch_name()) as scope:
            scope.is_kept = True
            if (case := owed.running) and case.role is not Role.TEARDOWN:
                message = f"'{case.name}' was cut off, and the log lacks whatever it created"
                run.emit(Problem(warning("cut-off", message, case.span), suite.name))
            owed.undone.clear()
            if suite.teardown:
                if not is_usable:
                    workspace.create(scope.scratch, suite.fixture)
                    _note(scope, "the work directory is gone, so teardown has a fresh one")
                _restore(scope, suite.teardown, owed)
                tear_down(scope)
            owed.is_finished = owed.has_begun = True
            # Steps that are still to run need the services and the files.
            scope.is_kept = run.options.keep or owed.is_kept or owed.needs_recovery
            if not scope.is_kept:
                scope.services.stop()
                _clear_away(owed, scope)


def _has_work_directory(scratch: str) -> bool:
    return orphans.is_scratch(scratch) and os.path.isdir(workspace.work_directory(scratch))


def _note(scope: SuiteScope, message: str) -> None:
    name = scope.suite.name
    scope.run.emit(Problem(Diagnostic(Severity.NOTE, "recovery", message, Span(name)), name))


def _restore(scope: SuiteScope, file: File, owed: Owed) -> None:
    """Give the scope the names and services that it had, and only the steps that can run."""
    values = {name: value for name, value in owed.values.items() if value}
    scope.names.latest.update(values)
    for port in (port for case in file.cases for port in case.settings[PORT]):
        if port.span.path != file.path and port.name in values:
            scope.resource(port, values[port.name]._replace)
    for started, scratch in owed.services:
        scope.services.add(_Orphan(started, scratch))
    steps = []
    for case, secrets in _with_lost_secrets(file.cases, owed):
        if secrets:
            names = ", ".join(f"<<{name}>>" for name in sorted(secrets))
            blocked = NotRun(
                Status.BLOCKED, Reason.LOST_SECRET, f"needs a secret, which no log holds: {names}"
            )
            run_file(file._replace(cases=(case,)), Role.TEARDOWN, scope, blocked)
        else:
            steps.append(_without_restarts(case, {service.name for service in scope.services}))
    scope.suite = scope.suite._replace(teardown=file._replace(cases=tuple(steps)))


def _with_lost_secrets(steps: tuple[Case, ...], owed: Owed) -> Iterator[tuple[Case, set[str]]]:
    """Each step, with the secret captures that alone keep it from running."""
    known = set(owed.values)
    lost = {name for name, value in owed.values.items() if value is None}
    for step in steps:
        is_skipped = not step.uses <= known.union(step.row or (), step.defines) or any(
            skip.condition is None for skip in step.settings[SKIP]
        )
        secrets = set() if is_skipped else lost & names_for_step(step)
        yield step, secrets
        known |= step.defines
        lost = lost | step.defines if secrets else lost - step.defines


def _without_restarts(case: Case, adopted: set[str]) -> Case:
    """The log does not say how a service was started, so it stays up as it is."""
    orders = tuple(o for o in case.settings[ORDERS] if not (o.restart and o.service in adopted))
    return case._replace(settings=case.settings.changed(ORDERS, orders))


class _Orphan:
    """A service of the killed run, for `%stop`. Its log may hold secrets, and is never read."""

    log, starter, is_running = "", None, False

    def __init__(self, started: ServiceStarted, scratch: str) -> None:
        self.name, self._leader, self._scratch = started.service, started.process, scratch

    def start(self, _: object) -> NoReturn:
        raise Refused(f"the log does not say how the service '{self.name}' was started")

    def stop(self, first: int = signal.SIGTERM) -> None:
        orphans.stop_service(self._leader, self._scratch, first)

    def value(self) -> str:
        return "{}"

    def fault(self) -> None:
        return None

    def complaints(self) -> tuple[()]:
        return ()

    def log_size(self) -> int:
        return 0

    def logged(self, since: int | None = None) -> str:
        return ""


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
