"""Rebuild the reports of a run from its event log."""

from cctr.log.reader import read_log
from cctr.log.replay import retold
from cctr.model.plan import Plan
from cctr.runner.invocation import Invocation
from cctr.runner.session import OpenDisplay, Session


def replay(invocation: Invocation, path: str, open_display: OpenDisplay) -> int:
    session = Session(invocation, Plan((), ()), [path], is_live=False)
    return session.retell(open_display(session), retold(read_log(path)))
