"""`--replay`."""

from collections.abc import Iterable

import click

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.cli.reports import making_way, report_subscribers
from cctr.engine.emitter import Emitter
from cctr.log.reader import read_log
from cctr.log.replay import retold
from cctr.model.events import Event, Subscriber
from cctr.model.plan import Plan, Selection
from cctr.process.control import Control
from cctr.report.run import Run


def main(arguments: Arguments) -> int:
    path = str(arguments.replay)
    if arguments.paths or arguments.selection != Selection() or arguments.strict:
        raise click.UsageError(
            "--replay shows a run as it was, and takes no paths, selection or --strict; "
            "--verify does"
        )
    run = Run()
    reports = report_subscribers(arguments, Plan((), ()), run, [path])
    return show(retold(read_log(path)), arguments, run, reports)


def show(events: Iterable[Event], arguments: Arguments, run: Run, reports: list[Subscriber]) -> int:
    """Give stored events to the subscribers of a live run. The result is the exit code."""
    shown = display(arguments, run)
    emit = Emitter([run, making_way(shown), *reports, shown], Control())
    for event in events:
        emit.send_hidden(event)
    assert run.finished
    return run.finished.exit_code or int(emit.lost_subscriber)
