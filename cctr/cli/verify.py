"""`--verify`."""

from cctr.cli.arguments import Arguments
from cctr.cli.planning import planned
from cctr.cli.replay import show
from cctr.cli.reports import report_subscribers
from cctr.log.reader import log_paths, read_log
from cctr.log.verify import Merger
from cctr.model.source import Span
from cctr.report.run import Run


def main(arguments: Arguments) -> int:
    plan, run = planned(arguments), Run()
    paths = log_paths(arguments.verify)
    reports = report_subscribers(arguments, plan, run, paths)
    merger = Merger(plan, arguments.selection, arguments.strict)
    for given in arguments.verify:
        if not log_paths([given]):
            merger.error("log", "there is no .jsonl file in this directory", Span(given))
    for path in paths:
        merger.add(read_log(path))
    return show(merger.events(), arguments, run, reports)
