"""`--list`."""

import sys

from cctr.cli.arguments import Arguments
from cctr.model.source import Severity
from cctr.report.listing import listing_lines
from cctr.report.summary import error_lines
from cctr.runner.planning import NOTHING_FOUND, planned


def main(arguments: Arguments) -> int:
    plan = planned(arguments.invocation)
    errors = [found for found in plan.diagnostics if found.severity is Severity.ERROR]
    sys.stdout.write("".join(f"{line}\n" for line in listing_lines(plan)))
    sys.stdout.flush()
    # As in the classic runner, a list of nothing is still a list.
    errors = [error for error in errors if error.kind != NOTHING_FOUND]
    sys.stderr.write("".join(f"{line}\n" for line in error_lines(errors)))
    return int(bool(errors))
