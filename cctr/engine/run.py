"""Run the suites of a plan, several at once."""

import os
import threading
import time
from collections.abc import Callable, Iterable

from cctr._version import VERSION
from cctr.check.context import Hide
from cctr.directives.families.environment import declared_secrets
from cctr.engine.emitter import Emitter
from cctr.engine.options import Options
from cctr.engine.scope import RunScope
from cctr.engine.suite import Nest, nests_of, run_suite
from cctr.model.events import Problem, RunFinished, RunStarted, Subscriber, SuiteOutline
from cctr.model.plan import Plan, Selection, Suite
from cctr.model.result import Status
from cctr.model.source import Span
from cctr.process.control import Control
from cctr.process.machine import mark

# Python handles signals on its main thread alone, and only when that thread is awake.
_WAKE_SECONDS = 0.1

SuiteRunner = Callable[[Nest, RunScope], None]
Finale = Callable[[Subscriber, Hide], None]


def run_plan(
    plan: Plan,
    selection: Selection,
    options: Options,
    subscribers: Iterable[Subscriber],
    control: Control,
    finale: Finale | None = None,
    runner: SuiteRunner = run_suite,
) -> int:
    """Run a plan, starting its suites in order, and return the exit code.

    `finale` may emit events of its own once all suites are done, unless the run was interrupted.
    """
    plan = plan.with_shared()
    emit = Emitter(subscribers, control, options.redactor)
    run = RunScope(options, control, emit)
    run.secret_names = tuple(
        name for suite in (*plan.suites, *plan.broken) for name in declared_secrets(suite)
    )
    run.redactor.add_environment(os.environ, run.secret_names)
    emit(run_started(plan.suites, selection, options.strict))
    broken = {path: suite.name for suite in plan.broken for path in suite.inputs}
    for diagnostic in plan.diagnostics:
        emit(Problem(diagnostic, broken.get(diagnostic.span.path)))
    with run:
        _run_suites(nests_of(plan), run, runner)
    if finale and not control.signal:
        finale(emit, run.redactor.hide)
    if options.strict and emit.tally.skipped_everything() and not emit.tally.exit_code(True):
        but = " or is a known bug" if emit.tally.statuses[Status.XFAILED] else ""
        message = f"every case was skipped{but}, so nothing was checked (--strict)"
        run.error("all-skipped", message, Span(""))
    interrupt = control.signal
    code = 128 + interrupt if interrupt else emit.tally.exit_code(options.strict)
    emit(RunFinished(time.time(), code, interrupt.name if interrupt else None))
    if emit.lost_subscriber and control.signal:
        # The pipe may have closed only now, on the summary.
        return 128 + control.signal
    return code or int(emit.lost_subscriber)


def run_started(suites: Iterable[Suite], selection: Selection, strict: bool) -> RunStarted:
    outlines = tuple(
        SuiteOutline(
            suite.name, suite.directory, sum(len(file.cases) for file in suite.all_files())
        )
        for suite in suites
    )
    return RunStarted(VERSION, time.time(), selection, strict, outlines, mark(os.getpid()))


def _run_suites(nests: list[Nest], run: RunScope, runner: SuiteRunner) -> None:
    def run_one(number: int) -> None:
        with run.guard(nests[number].suite):
            runner(nests[number], run)

    worker = threading.Thread(target=run.crew.run_all, args=(len(nests), run_one))
    try:
        worker.start()
    except RuntimeError as error:
        return run.error("internal", f"nothing can run: {error}", Span(""))
    while worker.is_alive():
        if run.control.signal:
            run.control.while_stopping()
        worker.join(_WAKE_SECONDS)
    return None
