"""`--replay`."""

from functools import partial

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.model.plan import Selection
from cctr.runner.invocation import UsageError
from cctr.runner.replay import replay


def main(arguments: Arguments) -> int:
    if arguments.paths or arguments.invocation.selection != Selection() or arguments.strict:
        raise UsageError(
            "--replay shows a run as it was, and takes no paths, selection or --strict; "
            "--verify does"
        )
    return replay(arguments.invocation, arguments.replay, partial(display, arguments))
