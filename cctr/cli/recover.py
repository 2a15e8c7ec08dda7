"""`--recover`."""

from functools import partial

import click

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.runner.recover import recover


def main(arguments: Arguments) -> int:
    return recover(arguments.invocation, arguments.recover, partial(display, arguments), click.echo)
