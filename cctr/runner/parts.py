"""Divide a plan into parts that another test runner can run one at a time, or on its workers."""

import os
from collections.abc import Container, Iterator
from contextlib import chdir, nullcontext

from cctr.engine.options import Options
from cctr.model.plan import CaseKey, Plan, Selection, Suite
from cctr.plan.select import select, share
from cctr.process.control import Control
from cctr.report.run_record import Run
from cctr.runner.embedded import run_embedded
from cctr.runner.guards import handling_signals, is_main_thread
from cctr.runner.invocation import Invocation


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
    """What shares a setup is cut into one part for each worker, as it would be into shards."""
    families: dict[str, list[Suite]] = {}
    for suite in plan.suites:
        families.setdefault([suite, *suite.outers()][-1].directory, []).append(suite)
    for family in families.values():
        shares = (share(family, {}, number + 1, workers) for number in range(workers))
        yield from (Part(suites, options) for suites in shares if suites)
