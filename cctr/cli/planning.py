"""From the command line to the plan that it asks for."""

from cctr.cli.arguments import Arguments
from cctr.model.plan import Plan
from cctr.model.source import Diagnostic, Severity, Span, has_error
from cctr.plan.build import build_plan
from cctr.plan.select import select

NOTHING_FOUND = "nothing-found"


def planned(arguments: Arguments) -> Plan:
    """An empty selection is an error. An empty shard of a selection is not."""
    selection = arguments.selection
    whole = build_plan(selection.paths)
    filters = []
    if arguments.last_failed:
        from cctr.cli.last_failed import failed_before

        filters.append(failed_before(whole))
    plan = select(whole, selection, filters)
    if not plan.suites and not has_error(plan.diagnostics):
        if whole.suites:
            kind, message = "nothing-selected", f"nothing is selected by {_criteria(arguments)}"
        else:
            kind, message = NOTHING_FOUND, f"No test files found in {', '.join(selection.paths)}"
        error = Diagnostic(Severity.ERROR, kind, message, Span(""))
        plan = plan._replace(diagnostics=(*plan.diagnostics, error))
    if arguments.shard or arguments.durations:
        from cctr.cli.sharding import arranged

        plan = arranged(plan, arguments)
    return plan


def _criteria(arguments: Arguments) -> str:
    given = [f"--pattern '{arguments.pattern}'"] if arguments.pattern is not None else []
    given += [f"--tag {tag}" for tag in arguments.tag]
    given += [f"--skip-tag {tag}" for tag in arguments.skip_tag]
    given += ["--last-failed"] if arguments.last_failed else []
    return " ".join(given or arguments.paths)
