"""Cut a plan down to one shard, and order it by the times in earlier logs."""

import os
from collections import defaultdict

from cctr.log.inputs import pair_up
from cctr.log.storage import CUT, Log, log_paths, read_log
from cctr.model.events import CaseFinished, SuiteFinished, SuiteStarted
from cctr.model.plan import Plan, Suite
from cctr.model.result import CaseResult
from cctr.model.source import Diagnostic, Severity, Span
from cctr.plan.shards import Piece, longest_first, share
from cctr.report.wording import located
from cctr.runner.invocation import Invocation, UsageError


def arranged(plan: Plan, invocation: Invocation) -> Plan:
    """The plan of one shard, longest suites first. Every shard keeps all of the plan's errors."""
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


def _measured(plan: Plan, logs: tuple[str, ...]) -> dict[Piece, float]:
    """The longest time that each piece took. The log of a killed run knows some of them too."""
    longest: dict[Piece, float] = {}
    for log in map(read_log, log_paths(logs)):
        if log.damage and log.damage.kind != CUT:
            raise UsageError(located(log.damage), "--durations")
        for piece, seconds in _times(log, pair_up(log.inputs.suites, plan.suites)).items():
            longest[piece] = max(seconds, longest.get(piece, 0.0))
    return longest


def _times(log: Log, suites: dict[str, Suite]) -> dict[Piece, float]:
    times: dict[Piece, float] = defaultdict(float)
    starts: dict[str, float] = {}
    for event in log.events:
        match event:
            case SuiteStarted(name, time):
                starts[name] = time
            case SuiteFinished(name, time) if name in suites:
                times[suites[name].name, ""] = time - starts.get(name, time)
            case CaseFinished(CaseResult(case, _, seconds)) if case.suite in suites:
                times[suites[case.suite].name, os.path.basename(case.file)] += seconds
    return times
