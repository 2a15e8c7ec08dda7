"""The life of one suite: work directory, setup, files, teardown."""

from contextlib import suppress

from cctr.directives.resolver import EXAMINERS
from cctr.engine.examiner import examiner
from cctr.engine.file import run_file
from cctr.engine.prepare import blocked_by, take_ports
from cctr.engine.scope import FileScope, RunScope, SuiteScope
from cctr.engine.task import NotRun
from cctr.model.observation import Refused
from cctr.model.plan import Role, Suite
from cctr.model.result import Reason, Status
from cctr.model.source import Span
from cctr.process import workspace


def run_suite(suite: Suite, run: RunScope) -> None:
    scope = SuiteScope(suite, run, workspace.scratch_name())
    if run.control.halted:
        return _report_only(scope, None)
    with scope:
        for name in {name for case in suite.cases() for name in case.settings[EXAMINERS]}:
            examiner(name).begin(scope)
        if obstacle := _open(scope):
            return _report_only(scope, obstacle)
        try:
            cascade = run_file(suite.setup, Role.SETUP, scope) if suite.setup else None
            scope.setup_failed = bool(cascade and cascade.why is Reason.SETUP_FAILED)
            for file in suite.files:
                run_file(file, Role.TEST, scope, cascade)
        finally:
            tear_down(scope)


def tear_down(scope: SuiteScope) -> None:
    if scope.suite.teardown:
        run_file(scope.suite.teardown, Role.TEARDOWN, scope)


def _open(scope: SuiteScope) -> NotRun | None:
    """Make the work directory. The result is why nothing can run in it."""
    suite = scope.suite
    try:
        workspace.create(scope.scratch, suite.fixture)
    except (OSError, RecursionError) as error:
        message = f"the work directory could not be made: {error}"
        scope.error("workspace", message, Span(suite.fixture or suite.directory))
        return NotRun(Status.NOT_RUN, Reason.STOPPED, "there is no work directory")
    if suite.setup:
        # The first case meets the same obstacle, and fails with it.
        with suppress(Refused, OSError), FileScope(scope, Role.SETUP) as file:
            take_ports(suite.setup.settings, file)
            return blocked_by(suite.setup.settings, file, file.bindings)
    return None


def _report_only(scope: SuiteScope, cascade: NotRun | None) -> None:
    for file in scope.suite.all_files():
        run_file(file, Role.TEST, scope, cascade)
