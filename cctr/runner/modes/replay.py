"""`--replay`: rebuild the reports of a run from its event log."""

from cctr.log.storage import read_log, replayed_events
from cctr.model.plan import Plan, Selection
from cctr.recovery.ledger import left_by_kill
from cctr.redact import Redactor
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import Planned
from cctr.runner.session import Session, User


def main(invocation: Invocation, user: User, replay: str) -> int:
    if invocation.selection != Selection() or invocation.options.strict:
        raise UsageError(
            "--replay shows a run as it was, and takes no paths, selection or --strict; "
            "--verify does"
        )
    session = Session(invocation, Planned(Plan((), ()), Redactor()), user, [replay], is_live=False)
    log = read_log(replay)
    *events, end = replayed_events(log)
    return session.retell([*events, *(() if log.finished else left_by_kill(log)), end])
