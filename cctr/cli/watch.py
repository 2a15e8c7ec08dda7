"""`--watch`."""

from functools import partial

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.runner.watch import Watch


def main(arguments: Arguments) -> int:
    say = partial(print, flush=True)
    return Watch(
        arguments.invocation, arguments.watch_path, partial(display, arguments), say
    ).loop()
