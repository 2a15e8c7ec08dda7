"""`--init`."""

import click

from cctr.cli.arguments import Arguments
from cctr.runner.init import write_starter
from cctr.runner.invocation import UsageError


def main(arguments: Arguments) -> int:
    if not arguments.init or arguments.paths:
        raise UsageError("--init takes one directory, as in: cctr --init contracts")
    write_starter(arguments.init, click.echo)
    return 0
