"""Cut a plan down to one shard, and order it by the times in earlier logs."""

from cctr.log.inputs import pair_up
from cctr.log.reader import CUT, log_paths, read_log
from cctr.model.events import SuiteFinished, SuiteStarted
from cctr.model.plan import Plan
from cctr.model.source import Diagnostic, Severity, Span
from cctr.plan.shard import longest_first, share
from cctr.report.wording import located
from cctr.runner.invocation import Invocation, UsageError


def arranged(plan: Plan, invocation: Invocation) -> Plan:
    """Every shard keeps the plan's errors, so none is green beside a file that does not parse."""
    seconds = _measured(plan, invocation.durations) if invocation.durations else {}
    suites = list(plan.suites)
    if shard := invocation.selection.shard:
        number, count = map(int, shard.split("/"))
        suites = share(suites, seconds, number, count)
        if plan.suites and not suites:
            message = f"shard {shard} is empty: there are more shards than suites"
            note = Diagnostic(Severity.NOTE, "empty-shard", message, Span(""))
            plan = plan._replace(diagnostics=(*plan.diagnostics, note))
    if seconds and not invocation.in_name_order:
        suites = longest_first(suites, seconds)
    return plan._replace(suites=tuple(suites))


def _measured(plan: Plan, logs: tuple[str, ...]) -> dict[str, float]:
    """The longest time that each suite took. The log of a killed run knows some of them too."""
    seconds: dict[str, float] = {}
    for log in map(read_log, log_paths(logs)):
        if log.damage and log.damage.kind != CUT:
            raise UsageError(located(log.damage), "--durations")
        suites = pair_up(log.inputs.suites, plan.suites)
        starts = {e.suite: e.time for e in log.events if isinstance(e, SuiteStarted)}
        for event in log.events:
            if isinstance(event, SuiteFinished) and (suite := suites.get(event.suite)):
                took = event.time - starts.get(event.suite, event.time)
                seconds[suite.name] = max(took, seconds.get(suite.name, 0.0))
    return seconds
