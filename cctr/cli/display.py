"""Choose what the user sees of a run."""

import sys

from cctr.cli.arguments import Arguments
from cctr.model.events import Subscriber
from cctr.report.console import Console
from cctr.report.run import Run


def display(arguments: Arguments, run: Run) -> Subscriber:
    return Console(run, sys.stdout, verbose=arguments.verbose > 0)
