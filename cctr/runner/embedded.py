"""Run a plan inside another program, whole or in parts that its test runner schedules.

The signals and the standard streams of that program stay its own.
"""

import os
import signal
import threading
from collections.abc import Container, Iterator
from concurrent.futures import Future, wait
from contextlib import chdir, nullcontext

from cctr.engine.options import Options
from cctr.engine.run import run_plan
from cctr.model.events import Problem
from cctr.model.plan import CaseKey, Plan, Selection, Suite
from cctr.model.source import Span, note
from cctr.plan.select import select
from cctr.plan.shards import share
from cctr.process.control import Control
from cctr.report.left_behind import leftover_of
from cctr.report.run_record import Run
from cctr.runner.guards import (
    handling_signals,
    is_main_thread,
    keeping_a_journal,
    keeping_exit_statuses,
    keeping_steps_interruptible,
)
from cctr.runner.invocation import Invocation

# The code of the notes on what is left behind.
JOURNAL = "journal"
# Python raises KeyboardInterrupt on its main thread alone, and only when that thread is awake.
_WAKE_SECONDS = 0.1


@keeping_exit_statuses()
@keeping_steps_interruptible()
def run_embedded(invocation: Invocation, plan: Plan, control: Control | None = None) -> Run:
    """Run a plan on another thread. An exception in this one stops it, after teardown."""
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


class Part:
    """Suites that run together, so that a setup which they share runs once."""

    def __init__(self, suites: list[Suite], options: Options) -> None:
        self.plan = Plan(tuple(suites), ())
        self.options = options
        # The plan's paths start here, wherever other tests move to.
        self._directory = os.getcwd()

    def run(self, keys: Container[CaseKey]) -> Run:
        """Run these cases. After a signal and teardown, it raises KeyboardInterrupt."""
        selection, control = Selection(tuple(s.directory for s in self.plan.suites)), Control()
        signals = handling_signals(control) if is_main_thread() else nullcontext()
        with chdir(self._directory), signals:
            plan = select(self.plan, selection, [lambda _, case: case.info.key in keys])
            served = {suite.name for suite in plan.with_shared().suites}
            # Of these, nothing but setup or teardown is asked for.
            bare = (
                suite._replace(files=())
                for suite in self.plan.with_shared().suites
                if suite.name not in served and any(c.info.key in keys for c in suite.cases())
            )
            plan = plan._replace(suites=(*plan.suites, *bare))
            run = run_embedded(Invocation(selection, self.options), plan, control)
        if control.signal:
            raise KeyboardInterrupt(f"interrupted by {control.signal.name}, after teardown")
        return run


def parts_of(plan: Plan, options: Options, workers: int) -> Iterator[Part]:
    """Divide a plan into parts. Suites that share a setup are spread over the workers."""
    families: dict[str, list[Suite]] = {}
    for suite in plan.suites:
        families.setdefault([suite, *suite.outers()][-1].directory, []).append(suite)
    for family in families.values():
        shares = (share(family, {}, number + 1, workers) for number in range(workers))
        yield from (Part(suites, options) for suites in shares if suites)
