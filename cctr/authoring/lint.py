"""All that `--check` says of a plan, which is more than a run warns of."""

from collections.abc import Container

from cctr.model.plan import Plan
from cctr.model.source import Diagnostic, Severity
from cctr.plan.slips import oddities


def lint(plan: Plan, paths: Container[str] | None = None) -> list[Diagnostic]:
    """Each diagnostic once, in the order of their places. `paths` limits the further search."""
    found = list(plan.diagnostics)
    # Under `%explicit`, the plan has made errors of them already.
    places = {item.span[:3] for item in found if item.severity is Severity.ERROR}
    for suite in (*plan.suites, *plan.broken):
        own = tuple(file for file in suite.files if not file.is_foreign)
        odd = oddities(suite._replace(files=own), paths)
        found += (item for item in odd if item.span[:3] not in places)
    return sorted(dict.fromkeys(found), key=lambda diagnostic: diagnostic.span)
