"""The life of one suite: work directory, setup, files, teardown."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cctr.engine.file import SETUP_FAILED, Cascade, run_file
from cctr.engine.prepare import blocked_scope, take_ports
from cctr.engine.state import FileState, RunState, SuiteState
from cctr.model.events import SuiteFinished, SuiteStarted
from cctr.model.observation import Refused
from cctr.model.plan import Role, Suite
from cctr.model.result import Status
from cctr.model.source import Span
from cctr.process import workspace


def run_suite(suite: Suite, run: RunState) -> None:
    state = SuiteState(suite, run, workspace.scratch_name())
    if run.control.halted:
        _report_only(state, None)
        return
    run.emit(SuiteStarted(suite.name, time.time(), state.scratch))
    cascade = None
    with finishing(state, lambda: cascade is SETUP_FAILED):
        if obstacle := _open(state):
            _report_only(state, obstacle)
            return
        with _torn_down(state):
            if suite.setup:
                cascade = run_file(suite.setup, Role.SETUP, state)
            for file in suite.files:
                run_file(file, Role.TEST, state, cascade)


def _open(state: SuiteState) -> Cascade | None:
    """Make the work directory. The result is why nothing can run in it."""
    suite = state.suite
    try:
        workspace.create(state.scratch, suite.fixture)
    except (OSError, RecursionError) as error:
        message = f"the work directory could not be made: {error}"
        state.run.error("workspace", message, Span(suite.fixture or suite.directory), suite.name)
        return Cascade(Status.NOT_RUN, "there is no work directory")
    if suite.setup is None:
        return None
    file = FileState(state, Role.SETUP)
    try:
        take_ports(suite.setup.settings, file)
        reason = blocked_scope(suite.setup.settings, file, state.shared)
    except (Refused, OSError):
        # The first case meets the same obstacle, and fails with it.
        return None
    return Cascade(Status.BLOCKED, reason) if reason else None


def _report_only(state: SuiteState, cascade: Cascade | None) -> None:
    for file in state.suite.all_files():
        run_file(file, Role.TEST, state, cascade)


@contextmanager
def _torn_down(state: SuiteState) -> Iterator[None]:
    try:
        yield
    finally:
        if state.suite.teardown:
            run_file(state.suite.teardown, Role.TEARDOWN, state)


@contextmanager
def finishing(state: SuiteState, setup_failed: Callable[[], bool]) -> Iterator[None]:
    """Afterwards nothing of the suite is left, unless `--keep` says so."""
    run = state.run
    try:
        yield
    finally:
        logs: tuple[str, ...] = ()
        try:
            if state.artifacts:
                state.artifacts.clean_files()
            logs = _end_services(state)
        finally:
            if state.http:
                state.http.close()
            kept = workspace.work_directory(state.scratch) if run.options.keep else None
            if not kept:
                workspace.remove(state.scratch)
                run.debris.append(state.scratch)
            run.emit(SuiteFinished(state.suite.name, time.time(), setup_failed(), kept, logs))


def _end_services(state: SuiteState) -> tuple[str, ...]:
    """The result is their logs among the artifacts."""
    if not state.services:
        return ()
    from cctr.engine.artifacts import keeper
    from cctr.engine.services import stop_services

    stop_services(state)
    if state.run.options.keep:
        keeper(state).clean_logs()
    return keeper(state).keep_logs() if state.run.options.artifacts else ()
