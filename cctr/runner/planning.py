"""The plan that an invocation asks for."""

from cctr.model.plan import Plan, Selection
from cctr.model.source import Diagnostic, Severity, Span, has_error
from cctr.plan.build import build_plan
from cctr.plan.select import select
from cctr.runner.invocation import Invocation

NOTHING_FOUND = "nothing-found"
_NOTHING_FAILED = "no case that is asked for failed the last time it ran, so nothing was run"


def planned(invocation: Invocation) -> Plan:
    """An empty selection is an error. An empty shard of a selection is not."""
    selection = invocation.selection
    whole = build_plan(selection.paths)
    filters = []
    if selection.last_failed:
        from cctr.runner.last_failed import failed_before

        filters.append(failed_before(whole))
    plan = select(whole, selection, filters)
    if not plan.suites and not has_error(plan.diagnostics):
        if whole.suites:
            kind, message = "nothing-selected", f"nothing is selected by {_criteria(selection)}"
        else:
            kind, message = NOTHING_FOUND, f"No test files found in {', '.join(selection.paths)}"
        hint = _NOTHING_FAILED if whole.suites and selection.last_failed else ""
        error = Diagnostic(Severity.ERROR, kind, message, Span(""), hint)
        plan = plan._replace(diagnostics=(*plan.diagnostics, error))
    if selection.shard or invocation.durations:
        from cctr.runner.sharding import arranged

        plan = arranged(plan, invocation)
    return plan


def _criteria(selection: Selection) -> str:
    given = [f"--pattern '{selection.pattern}'"] if selection.pattern is not None else []
    given += [f"--tag {tag}" for tag in selection.tags]
    given += [f"--skip-tag {tag}" for tag in selection.skip_tags]
    given += ["--last-failed"] if selection.last_failed else []
    return " ".join(given or selection.paths)
