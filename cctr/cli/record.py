"""`--record`."""

import click

from cctr.cli.arguments import Arguments
from cctr.runner.invocation import UsageError
from cctr.runner.record import record


def main(arguments: Arguments) -> int:
    if len(arguments.paths) != 1 or not arguments.record.strip():
        raise UsageError("--record takes a command and one file: cctr --record 'ls' c/t.txt")
    return record(arguments.invocation, arguments.record, click.echo, _complain)


def _complain(text: str) -> None:
    click.echo(text, err=True)
