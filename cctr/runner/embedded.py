"""Run a plan inside another program, whose signals and standard streams stay its own."""

import signal
import threading
from concurrent.futures import Future, wait

from cctr.engine.run import run_plan
from cctr.model.events import Problem
from cctr.model.plan import Plan
from cctr.model.source import Span, note
from cctr.process.control import Control
from cctr.report.left_behind import leftover_of
from cctr.report.run_record import Run
from cctr.runner.guards import keeping_a_journal, keeping_exit_statuses
from cctr.runner.invocation import Invocation

# The code of the notes on what is left behind.
JOURNAL = "journal"
# Python raises KeyboardInterrupt on its main thread alone, and only when that thread is awake.
_WAKE_SECONDS = 0.1


@keeping_exit_statuses()
def run_embedded(invocation: Invocation, plan: Plan, control: Control | None = None) -> Run:
    """An exception in the calling thread interrupts the run, and is raised after teardown."""
    run, control = Run(), control or Control()
    selection, options, *_ = invocation
    outcome: Future[int] = Future()

    def tell(text: str) -> None:
        message, _, hint = text.partition("\n")
        run(Problem(note(JOURNAL, message, Span(""), hint)))

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                with keeping_a_journal(plan, selection.paths, options, tell) as (own, journal):
                    code = run_plan(plan, selection, own, [*journal, run], control)
                if (left := leftover_of(run)) and left.facts:
                    facts = (f"{label}: {text}" for label, text in left.facts)
                    tell("\n".join(["teardown is not finished", *facts]))
                outcome.set_result(code)
            except BaseException as error:
                outcome.set_exception(error)

    try:
        threading.Thread(target=work, name="cctr").start()
        _await(outcome)
    except BaseException:
        outcome.cancel()
        while not outcome.done():
            try:
                # As on the command line, a second interrupt abandons teardown.
                control.request_stop(signal.SIGINT)
                _await(outcome)
            except KeyboardInterrupt:
                continue
        raise
    outcome.result()
    return run


def _await(outcome: "Future[int]") -> None:
    while not outcome.done():
        wait([outcome], _WAKE_SECONDS)
