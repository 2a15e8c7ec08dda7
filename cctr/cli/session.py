"""An ordinary run: the plan, its subscribers and the engine."""

import gc
import os

from cctr.cache import failures_path
from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.cli.planning import planned
from cctr.engine.run import Finale, run_plan
from cctr.model.events import Subscriber
from cctr.model.plan import Plan
from cctr.process.control import Control
from cctr.report.run import Run
from cctr.report.stuck import StuckNotice


def main(arguments: Arguments) -> int:
    plan = planned(arguments)
    if arguments.last_failed:
        from cctr.cli.last_failed import explained

        plan = explained(plan)
    return run_session(arguments, plan, Control())


def run_session(arguments: Arguments, plan: Plan, control: Control) -> int:
    run = Run()
    shown = display(arguments, run, control, plan)
    subscribers: list[Subscriber] = [run]
    if arguments.wants_reports:
        from cctr.cli.reports import making_way, report_subscribers

        subscribers += [making_way(shown), *report_subscribers(arguments, plan, run)]
    finale: Finale | None = None
    if arguments.options.update:
        from cctr.authoring.update import Updater
        from cctr.cli.review import Reviewer

        updater = Updater(plan, Reviewer(run, shown, control) if arguments.review else list)
        subscribers.append(updater)
        finale = updater.write
    subscribers += [StuckNotice(shown.notice), shown]
    # The plan lives as long as the run, so the collector need never look through it.
    gc.freeze()
    gc.enable()
    with control.handling_signals():
        code = run_plan(plan, arguments.selection, arguments.options, subscribers, control, finale)
        if code or any(os.path.exists(failures_path(suite.directory)) for suite in plan.suites):
            from cctr.cli.last_failed import remember

            remember(plan, run, arguments.selection)
    return code
