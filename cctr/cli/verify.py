"""`--verify`."""

from functools import partial

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.runner.verify import verify


def main(arguments: Arguments) -> int:
    return verify(arguments.invocation, arguments.verify, partial(display, arguments))
