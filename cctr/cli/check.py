"""`--check`: a line for each error and warning, as editors and commit hooks read them."""

import os
from collections import Counter

import click

from cctr.authoring.lint import lint
from cctr.cli.arguments import Arguments
from cctr.model.source import Diagnostic, Severity
from cctr.model.units import counted
from cctr.report.wording import located
from cctr.runner.planning import planned
from cctr.runner.secrets import known_secrets


def main(arguments: Arguments) -> int:
    plan = planned(arguments.invocation)
    suites = (*plan.suites, *plan.broken)
    redactor = known_secrets(plan)
    found = lint(plan)
    click.echo("".join(f"{redactor.hide(_line(item))}\n" for item in found), nl=False)
    counts = Counter(item.severity for item in found)
    errors, warnings = counts[Severity.ERROR], counts[Severity.WARNING]
    cases = sum(len(file.cases) for suite in suites for file in suite.all_files())
    totals = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    click.echo(f"Checked {counted(cases, 'case')}: {totals}", err=True)
    return int(bool(errors or (warnings and arguments.strict)))


def _line(diagnostic: Diagnostic) -> str:
    severity, _, message, span, hint, *_ = diagnostic
    if not span.line and os.path.lexists(span.path):
        span = span._replace(line=1)
    words = "; ".join([*message.splitlines(), *hint.splitlines()])
    return located(diagnostic._replace(span=span, message=f"{severity}: {words}"))
