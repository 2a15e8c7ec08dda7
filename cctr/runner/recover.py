"""Run the teardowns that a killed run left undone."""

from typing import BinaryIO

from cctr.engine.run import run_plan
from cctr.log.reader import CUT, Log, read_log
from cctr.model.events import Subscriber
from cctr.model.plan import Selection
from cctr.model.result import Status
from cctr.recovery import orphans
from cctr.recovery.owed import owed_by
from cctr.recovery.release import Recovery
from cctr.recovery.remainder import remaining_plan
from cctr.recovery.writer import RecoveryWriter
from cctr.report.wording import located
from cctr.runner.guards import owning_the_process
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import found_in
from cctr.runner.session import Session, User

_FLAG = "--recover"


def main(invocation: Invocation, user: User, recover: str) -> int:
    path, selection = recover, invocation.selection
    if selection != Selection(selection.paths, against=selection.against):
        raise UsageError("--recover tears down all that is left, and takes no selection")
    try:
        file = open(path, "r+b")  # noqa: SIM115 (only a failure to open is the user's fault)
    except OSError as error:
        raise UsageError(f"cannot add to '{path}': {error.strerror or error}", _FLAG) from None
    with file:
        log = _log_of_dead_run(path, file)
        suites = owed_by(log.events, log.recovery)
        left = {owed.name: owed for owed in suites if not owed.is_torn_down}
        corpus = found_in(selection.paths, log.started and log.started.selection)
        session = Session(invocation, corpus, user, [path])
        plan, recovery = remaining_plan(session.plan, log, left), Recovery(left)
        for step in (step for owed in suites for step in owed.done.values()):
            if step.status is Status.FAILED:
                user.say(f"Failed earlier, and is not run again: {step.case.label}")
        own: list[Subscriber] = [recovery]
        if any(left[suite.name].needs_recovery for suite in plan.suites):
            own.append(RecoveryWriter(file))
        if left:
            subscribers = session.subscribers(*own)
        else:
            user.say(f"Nothing to recover from {path}")
            subscribers = [session.run, *session.reports]
        options = session.options._replace(strict=False, fail_fast=False)
        with owning_the_process(session.control):
            return run_plan(
                plan, selection, options, subscribers, session.control, runner=recovery.run_suite
            )


def _log_of_dead_run(path: str, file: BinaryIO) -> Log:
    if not orphans.lock(file):
        raise UsageError(f"another --recover is at work on '{path}'", _FLAG)
    log = read_log(path)
    if log.damage and log.damage.kind != CUT:
        raise UsageError(located(log.damage), _FLAG)
    if log.started and not log.finished and orphans.is_alive(log.started.runner):
        pid = log.started.runner.pid
        raise UsageError(f"the run of '{path}' still goes on, as process {pid}", _FLAG)
    return log
