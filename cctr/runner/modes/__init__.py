"""The modes of the command. Each module has a `main`, and the one here is the ordinary run."""

from cctr.runner.invocation import Invocation
from cctr.runner.planning import planned
from cctr.runner.session import Session, User


def main(invocation: Invocation, user: User) -> int:
    return Session(invocation, planned(invocation), user).execute()
