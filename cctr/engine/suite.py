"""The life of one suite: work directory, setup, files, the suites that share it, teardown."""

from contextlib import ExitStack, suppress
from itertools import groupby
from typing import NamedTuple

from cctr.directives.families.scopes import LET
from cctr.directives.families.services import ORDERS
from cctr.directives.resolver import EXAMINERS, GOVERNING
from cctr.drivers.protocol import Recorder
from cctr.engine.case.attempts import examiner
from cctr.engine.case.initial_values import define_constants
from cctr.engine.case.prepare import blocked_by
from cctr.engine.case.task import NotRun
from cctr.engine.crew import at_once
from cctr.engine.file import pay, run_file
from cctr.engine.scope import FileScope, RunScope, SuiteScope
from cctr.model.observation import Refused
from cctr.model.plan import Case, File, Plan, Role, Suite
from cctr.model.result import Reason, Status
from cctr.model.source import Span
from cctr.process import workspace
from cctr.syntax.placeholders import references


class Nest(NamedTuple):
    """A suite, and the suites that its shared setup serves."""

    suite: Suite
    inner: "list[Nest]"


def nests_of(plan: Plan) -> list[Nest]:
    nests = {suite.name: Nest(suite, []) for suite in plan.with_shared().suites}
    for nest in nests.values():
        if nest.suite.outer:
            nests[nest.suite.outer.name].inner.append(nest)
    return [nest for nest in nests.values() if not nest.suite.outer]


def run_suite(
    nest: Nest, run: RunScope, outer: SuiteScope | None = None, cascade: NotRun | None = None
) -> None:
    """Run a suite from setup to teardown. `cascade` says why its shared setup forbids that."""
    suite, scope = nest.suite, SuiteScope(nest.suite, run, workspace.scratch_name(), outer)
    if run.control.halted and not cascade:
        return _report_only(nest, scope, None)
    with run.guard(suite), scope:
        if obstacle := cascade or _open(scope):
            return _report_only(nest, scope, obstacle)
        try:
            cascade = run_file(suite.setup, Role.SETUP, scope) if suite.setup else None
            _run_tests(nest, scope, cascade)
        finally:
            tear_down(scope)


def tear_down(scope: SuiteScope, cascade: NotRun | None = None) -> None:
    try:
        if scope.suite.teardown:
            run_file(scope.suite.teardown, Role.TEARDOWN, scope, cascade)
    finally:
        pay(scope.debts, cascade=cascade)
    scope.is_torn_down = True


def examiners_of(suite: Suite) -> set[str]:
    """The names of the examiners that any file or case of a suite asks for."""
    governed: tuple[File | Case, ...] = (*suite.all_files(), *suite.cases())
    return {name for each in governed for name in each.settings[EXAMINERS]}


def _open(scope: SuiteScope) -> NotRun | None:
    """Make the work directory, and return the reason if the suite cannot run."""
    suite = scope.suite
    for name in examiners_of(suite):
        examiner(name).begin(scope)
    try:
        workspace.create(scope.scratch, suite.fixture)
    except (OSError, RecursionError) as error:
        message = f"the work directory could not be made: {error}"
        scope.error("workspace", message, Span(suite.fixture or suite.directory))
        return NotRun(Status.NOT_RUN, Reason.STOPPED, "there is no work directory")
    if suite.setup:
        # The first case meets the same obstacle, and fails with it.
        with suppress(Refused, OSError), FileScope(scope, Role.SETUP) as file:
            define_constants(suite.setup.settings, file)
            return blocked_by(suite.setup.settings, file, file.names.values)
    return None


def _run_tests(nest: Nest, scope: SuiteScope, cascade: NotRun | None) -> None:
    """Run the inner suites and then its own files, which may change what those would read."""
    scope.setup_failed = bool(cascade and cascade.why is Reason.SETUP_FAILED)
    if nest.inner:
        _run_inner(nest.inner, scope, cascade)
    for is_independent, files in groupby(nest.suite.files, lambda file: file.independent):
        _run_neighbours(list(files), scope, cascade, is_independent and not cascade)


def _run_inner(nests: list[Nest], scope: SuiteScope, cascade: NotRun | None) -> None:
    """Run the suites below a shared setup at once, but for those that need a service alone.

    Each of those finds a mock's list as setup left it, and its own replies end with it.
    """
    run, services = scope.run, list(scope.services)
    names = {service.name for service in services}
    recorders = [(s.name, s, s.log_size()) for s in services if isinstance(s, Recorder)]
    lists = {name for name, _, _ in recorders}

    def run_together(batch: list[Nest]) -> None:
        run.crew.run_all(len(batch), lambda n: run_suite(batch[n], run, scope, cascade))

    for is_alone, batch in groupby(nests, lambda nest: _needs_alone(nest, names, lists)):
        if not is_alone:
            run_together(list(batch))
            continue
        for nest in batch:
            with ExitStack() as stack:
                for _, recorder, since in recorders:
                    stack.enter_context(recorder.lent(since))
                run_together([nest])


def _needs_alone(nest: Nest, services: set[str], lists: set[str]) -> bool:
    """Whether it replaces, restarts or stops one of the services, or reads one of the lists."""
    for case in nest.suite.cases() if services else ():
        changed = case.defines.union(order.service for order in case.settings[ORDERS])
        expressions = (*case.text.constraints, *case.settings[LET])
        read = {name for line in expressions for name, _ in line.names}
        if not lists.isdisjoint(case.uses):
            written = (item.arguments for item in case.settings[GOVERNING])
            found = references("\n".join([case.text.command, case.text.expected, *written]))
            read.update(reference.name for reference in found if reference.steps != ("url",))
        if changed & services or read & lists:
            return True
    return any(_needs_alone(inner, services, lists) for inner in nest.inner)


def _run_neighbours(
    files: list[File], scope: SuiteScope, cascade: NotRun | None, is_at_once: bool
) -> None:
    if is_at_once:
        at_once(
            scope.run.crew,
            len(files),
            scope.run.emit,
            lambda number, publish: run_file(files[number], Role.TEST, scope, None, publish),
        )
    else:
        for file in files:
            run_file(file, Role.TEST, scope, cascade)


def _report_only(nest: Nest, scope: SuiteScope, cascade: NotRun | None) -> None:
    """Report every case of the suites as not run."""
    scope.setup_failed = bool(cascade and cascade.why is Reason.SETUP_FAILED)
    for file in nest.suite.all_files():
        run_file(file, Role.TEST, scope, cascade)
    for inner in nest.inner:
        run_suite(inner, scope.run, scope, cascade)
