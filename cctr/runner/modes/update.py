"""`-u`: run a plan, and rewrite the expected blocks that differ."""

from cctr.authoring.update import Updater
from cctr.runner.invocation import Invocation
from cctr.runner.planning import planned
from cctr.runner.session import Session, User


def main(invocation: Invocation, user: User, review: bool, **_: bool) -> int:
    session = Session(invocation, planned(invocation, is_updating=True), user)
    updater = Updater(session.plan, user.reviewer(session) if review else list)
    return session.execute(updater, finale=updater.write)
