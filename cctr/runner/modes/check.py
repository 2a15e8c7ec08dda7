"""`--check`: print a line for each error and warning, as editors and commit hooks read them."""

import os
from collections import Counter
from collections.abc import Iterator

from cctr.engine.case.attempts import examiner
from cctr.engine.suite import examiners_of
from cctr.model.limits import counted
from cctr.model.plan import Suite
from cctr.model.source import Diagnostic, Severity
from cctr.plan.slips.linting import lint
from cctr.report.wording import located
from cctr.runner.invocation import Invocation
from cctr.runner.planning import planned
from cctr.runner.session import User


def main(invocation: Invocation, user: User, **_: bool) -> int:
    plan, secrets = planned(invocation)
    plan = plan.with_shared()
    suites = (*plan.suites, *plan.broken)
    others = {item for suite in plan.suites for item in _in_other_files(suite)}
    found = [*lint(plan), *sorted(others, key=lambda item: item.span)]
    for item in found:
        user.say(secrets.hide(_line(item)))
    counts = Counter(item.severity for item in found)
    errors, warnings = counts[Severity.ERROR], counts[Severity.WARNING]
    cases = sum(len(file.cases) for suite in suites for file in suite.all_files())
    totals = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    user.say(f"Checked {counted(cases, 'case')}: {totals}", err=True)
    return int(bool(errors or (warnings and invocation.options.strict)))


def _in_other_files(suite: Suite) -> Iterator[Diagnostic]:
    """The faults in files that only an examiner can read, such as an overlay."""
    for name in examiners_of(suite):
        yield from examiner(name).check(suite)


def _line(diagnostic: Diagnostic) -> str:
    severity, _, message, span, hint, *_ = diagnostic
    if not span.line and os.path.lexists(span.path):
        span = span._replace(line=1)
    words = "; ".join([*message.splitlines(), *hint.splitlines()])
    return located(diagnostic._replace(span=span, message=f"{severity}: {words}"))
