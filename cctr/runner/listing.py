"""List the cases of a plan."""

from cctr.model.source import Severity
from cctr.report.listing import listing_lines
from cctr.report.summary import error_lines
from cctr.runner.invocation import Invocation
from cctr.runner.planning import NOTHING_FOUND, planned
from cctr.runner.session import User


def main(invocation: Invocation, user: User, **_: bool) -> int:
    plan, secrets = planned(invocation)
    errors = [found for found in plan.diagnostics if found.severity is Severity.ERROR]
    # As in the classic runner, a list of nothing is still a list.
    errors = [error for error in errors if error.kind != NOTHING_FOUND]
    if plan.suites:
        user.say(secrets.hide("\n".join(listing_lines(plan.with_shared()))))
    if errors:
        user.say("\n".join(error_lines(list(map(secrets.hide_within, errors)))), err=True)
    return int(bool(errors))
