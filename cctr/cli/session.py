"""An ordinary run: the plan, its subscribers and the engine."""

import gc
import sys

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
    return run_session(arguments, planned(arguments), Control())


def run_session(arguments: Arguments, plan: Plan, control: Control) -> int:
    run = Run()
    subscribers: list[Subscriber] = [run]
    if arguments.wants_reports:
        from cctr.cli.reports import report_subscribers

        subscribers += report_subscribers(arguments, plan, run)
    finale: Finale | None = None
    if arguments.options.update:
        from cctr.update.writer import Updater

        updater = Updater(plan)
        subscribers.append(updater)
        finale = updater.write
    subscribers += [StuckNotice(lambda line: print(line, file=sys.stderr)), display(arguments, run)]
    # The plan lives as long as the run, so the collector need never look through it.
    gc.freeze()
    gc.enable()
    with control.handling_signals():
        return run_plan(plan, arguments.selection, arguments.options, subscribers, control, finale)
