"""Finish the life of a suite whose runner was killed: teardown, services, work directory."""

import os
import signal
import time
from collections.abc import Iterator

from cctr.check.context import Context
from cctr.drivers.service import Service
from cctr.engine.environment import read_text
from cctr.engine.file import Cascade, run_file
from cctr.engine.prepare import Prepared
from cctr.engine.services import Running, stop_services
from cctr.engine.state import FileState, RunState, SuiteState
from cctr.model.document import Reference
from cctr.model.events import CaseFinished, Event, Problem, ProcessMark, SuiteFinished, SuiteStarted
from cctr.model.plan import Case, File, Role, Suite
from cctr.model.result import Status
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process import workspace
from cctr.recovery import orphans
from cctr.recovery.owed import NEEDS_A_SECRET, Remains


class Recovery:
    """The runner of suites whose teardown files hold only the steps that are left.

    It is a subscriber too, and so keeps its picture of what remains up to date.
    """

    def __init__(self, remains: dict[str, Remains]) -> None:
        self._remains = remains

    def __call__(self, event: Event) -> None:
        if isinstance(event, CaseFinished):
            self._remains[event.result.case.suite].add(event, in_recovery=True)

    def run_suite(self, suite: Suite, run: RunState) -> None:
        remains = self._remains[suite.name]
        if not remains.needs_recovery:
            for result in list(remains.undone.values()):
                run.emit(CaseFinished(result))
            return
        scratch = remains.scratches[-1]
        is_usable = scratch == remains.in_use and _has_work_directory(scratch)
        if suite.teardown and not is_usable:
            scratch = workspace.scratch_name()
        state = SuiteState(suite, run, scratch)
        run.emit(SuiteStarted(suite.name, time.time(), scratch))
        if (case := remains.running) and case.role is not Role.TEARDOWN:
            message = f"'{case.name}' was cut off, and the log lacks whatever it created"
            run.emit(Problem(warning("cut-off", message, case.span), suite.name))
        remains.undone.clear()
        if suite.teardown:
            if not is_usable:
                workspace.create(scratch, suite.fixture)
                _note(state, "the work directory is gone, so teardown has a fresh one")
            _tear_down(suite.teardown, remains, state)
        remains.is_finished = remains.has_begun = True
        # Steps that are still to run need the services and the files.
        is_kept = run.options.keep or remains.is_kept or remains.needs_recovery
        if not is_kept:
            _clear_away(remains, state)
        kept = workspace.work_directory(scratch) if is_kept and os.path.isdir(scratch) else None
        run.emit(SuiteFinished(suite.name, time.time(), kept=kept))


def _has_work_directory(scratch: str) -> bool:
    return orphans.is_scratch(scratch) and os.path.isdir(workspace.work_directory(scratch))


def _note(state: SuiteState, message: str) -> None:
    name = state.suite.name
    state.run.emit(Problem(Diagnostic(Severity.NOTE, "recovery", message, Span(name)), name))


def _tear_down(file: File, remains: Remains, state: SuiteState) -> None:
    state.latest.update({name: value for name, value in remains.values.items() if value})
    for case in file.cases:
        for port in case.settings.ports:
            if port.span.path != file.path and port.name in state.latest:
                state.ports[port] = state.latest[port.name]
    starter = Prepared(file.cases[0], Context({}, {}, read_text), FileState(state, Role.SETUP))
    adopted = [
        Running(_Orphan(started.service, started.process, scratch), starter)
        for started, scratch in remains.services
    ]
    state.services += adopted
    runnable = []
    for case, secrets in _with_lost_secrets(file.cases, remains):
        if secrets:
            reason = f"{NEEDS_A_SECRET}: {', '.join(f'<<{name}>>' for name in sorted(secrets))}"
            blocked = Cascade(Status.BLOCKED, reason)
            run_file(file._replace(cases=(case,)), Role.TEARDOWN, state, blocked)
        else:
            runnable.append(_without_restarts(case, {service.name for service, _ in adopted}))
    try:
        run_file(file._replace(cases=tuple(runnable)), Role.TEARDOWN, state)
    finally:
        state.services = [running for running in state.services if running.starter is not starter]
        stop_services(state)
        if state.http:
            state.http.close()


def _with_lost_secrets(
    steps: tuple[Case, ...], remains: Remains
) -> Iterator[tuple[Case, set[str]]]:
    """Each step, with the secret captures that alone keep it from running."""
    known = set(remains.values)
    lost = {name for name, value in remains.values.items() if value is None}
    for step in steps:
        parts = (part for variable in step.settings.env for part in variable.value)
        in_env = (part.names() for part in parts if isinstance(part, Reference))
        is_skipped = not step.uses <= known.union(step.row or (), step.defines) or any(
            skip.condition is None for skip in step.settings.skips
        )
        secrets = set() if is_skipped else lost & step.uses.union(*in_env)
        yield step, secrets
        known |= step.defines
        lost = lost | step.defines if secrets else lost - step.defines


def _without_restarts(case: Case, adopted: set[str]) -> Case:
    """The log does not say how a service was started, so it stays up as it is."""
    actions = tuple(a for a in case.settings.actions if not (a.restart and a.service in adopted))
    return case._replace(settings=case.settings._replace(actions=actions))


class _Orphan(Service):
    """A service of the killed run, for `%stop`. Its log may hold secrets, and is never read."""

    def __init__(self, name: str, leader: ProcessMark, scratch: str) -> None:
        self.name = name
        self.log = os.devnull
        self.process = None
        self._leader = leader
        self._scratch = scratch

    def stop(self, first: int = signal.SIGTERM) -> None:
        orphans.stop_service(self._leader, self._scratch, first)


def _clear_away(remains: Remains, state: SuiteState) -> None:
    for started, scratch in reversed(remains.services):
        if orphans.stop_service(started.process, scratch):
            _note(state, f"stopped the service '{started.service}'")
        elif not started.process.birth:
            name, pid = started.service, started.process.pid
            _note(state, f"nothing proves that process {pid} is the service '{name}'; check it")
    for scratch in dict.fromkeys([*remains.scratches, state.scratch]):
        for leader in orphans.unlogged_services(scratch):
            orphans.stop_service(leader, scratch)
            _note(state, "stopped a service that had only just started")
        if others := orphans.started_in(scratch):
            ids = ", ".join(str(process.pid) for process in others)
            _note(state, f"processes that are no services still run: {ids}")
        if orphans.is_scratch(scratch):
            if not workspace.remove(scratch):
                state.run.debris.append(scratch)
        elif os.path.lexists(scratch):
            _note(state, f"{scratch} is not plainly a directory of cctr's, and was left alone")
