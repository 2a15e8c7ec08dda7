"""An ordinary run."""

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.runner.planning import planned
from cctr.runner.session import Session


def main(arguments: Arguments) -> int:
    session = Session(arguments.invocation, planned(arguments.invocation))
    return session.execute(display(arguments, session))
