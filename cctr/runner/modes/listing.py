"""`--list`: print the suites, files and cases that would run."""

from collections.abc import Iterator

from cctr.model.plan import Plan, stem_of
from cctr.model.source import Severity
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
        user.say(secrets.hide("\n".join(_listing_lines(plan.with_shared()))))
    if errors:
        user.say("\n".join(error_lines(list(map(secrets.hide_within, errors)))), err=True)
    return int(bool(errors))


def _listing_lines(plan: Plan) -> Iterator[str]:
    for suite in plan.suites:
        parts = {"fixture": suite.fixture, "setup": suite.setup, "teardown": suite.teardown}
        has = ", ".join(name for name, part in parts.items() if part)
        yield from ("", f"{suite.name} [{has}]" if has else suite.name)
        for file in suite.files:
            yield f"  {stem_of(file.path)}: {len(file.cases)} test(s)"
            yield from [f"    - {case.info.name}" for case in file.cases]
