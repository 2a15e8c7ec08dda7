"""Run the steps of teardown that earlier runs still owe (`--recover`)."""

import os
import time
from contextlib import ExitStack

from cctr.engine.run import run_plan, run_started
from cctr.model.events import Event, Problem, RunFinished, RunStarted, Subscriber
from cctr.model.plan import Plan, Selection
from cctr.model.source import Diagnostic, Severity, Span
from cctr.recovery.journal import StoredRun, Unusable, earlier_runs, notes_on_earlier_runs
from cctr.recovery.ledger import remaining_plan
from cctr.recovery.release import Recovery
from cctr.redact import Redactor
from cctr.report.left_behind import recover_command
from cctr.runner.guards import owning_the_process
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.planning import Planned, found_in
from cctr.runner.session import Session, User


def main(invocation: Invocation, user: User, recover: str) -> int:
    """Finish the teardown of earlier runs.

    `recover` is the log, or empty if the journals are to be used.
    """
    selection = invocation.selection
    if selection != Selection(selection.paths, against=selection.against):
        raise UsageError("--recover tears down all that is left, and takes no selection")
    if os.path.isdir(recover):
        # In `cctr --recover PATH`, the path stands where a log would.
        others = () if selection.paths == Selection().paths else selection.paths
        selection, recover = selection._replace(paths=(recover, *others)), ""
    planned = found_in(selection.paths)
    with ExitStack() as stack:
        runs, errors = _stored_runs(planned.plan, selection.paths, recover, stack)
        if recover:
            for note in notes_on_earlier_runs(planned.plan, selection.paths):
                user.say(f"Note: {note}", err=True)
        invocation = invocation._replace(selection=selection)
        session = Session(invocation, planned, user, [recover] if recover else [])
        if runs or errors:
            subscribers = session.subscribers()
        else:
            user.say(f"Nothing to recover from {recover}" if recover else "Nothing to recover")
            subscribers = [session.run, *session.reports]
        with owning_the_process(session.control):
            return _recover(runs, errors, session, subscribers, recover)


def _stored_runs(
    plan: Plan, paths: tuple[str, ...], log: str, stack: ExitStack
) -> tuple[list[list[StoredRun]], list[Diagnostic]]:
    """The files of each run that owes something, the leading one first, and what is in the way."""
    try:
        found = [StoredRun(log)] if log else list(earlier_runs(plan, paths))
    except Unusable as unusable:
        raise UsageError(str(unusable), "--recover") from None
    runs, obstacles = [], []
    for run in found:
        if isinstance(run, Unusable):
            obstacles.append(str(run))
            continue
        stack.enter_context(run)
        # Only the user can say that a suite in another place is the same one.
        if not log and (moved := run.moved()):
            obstacles.append(moved)
        elif run.left:
            runs.append([run, *filter(None, [run.twin()])])
    parts = (obstacle.partition("\n") for obstacle in obstacles)
    errors = [Diagnostic(Severity.ERROR, "recovery", p[0], Span(""), p[2]) for p in parts]
    # A path that is mistyped must not pass for one that owes nothing.
    lost = {path for path in paths if not (log or runs or os.path.lexists(path))}
    return runs, errors + [found for found in plan.diagnostics if found.span.path in lost]


def _remainder(run: StoredRun, session: Session) -> Planned:
    """What is left of a run, planned from the revision that it ran against, if any."""
    whole, secrets = session.plan, session.options.redactor or Redactor()
    if run.log.started and run.log.started.selection.against:
        whole, secrets = found_in(session.selection.paths, run.log.started.selection)
    today = run.paired_with(whole.with_shared().suites)
    return Planned(remaining_plan(whole, today, run.log, run.left), secrets)


def _recover(
    runs: list[list[StoredRun]],
    errors: list[Diagnostic],
    session: Session,
    subscribers: list[Subscriber],
    named: str,
) -> int:
    """Recover the runs one after the other, and report them as one. `named` is the user's log."""
    selection, control = session.selection, session.control
    options = session.options._replace(strict=False, fail_fast=False)
    plans = [_remainder(run, session) for run, *_ in runs]
    emit = session.emitter(subscribers)

    def pass_on(event: Event) -> None:
        if not isinstance(event, RunStarted | RunFinished):
            emit.send_hidden(event)

    suites = [suite for plan, _ in plans for suite in plan.with_shared().suites]
    emit(run_started(suites, selection, strict=False)._replace(is_recovery=True))
    for error in errors:
        emit(Problem(error))
    for files, (plan, secrets) in zip(runs, plans, strict=True):
        journal = next((file for file in files if file.heading), None)
        # To name the journal is to vouch for the result. So is to bring a log without its journal,
        # as from another machine, where the work directory cannot be.
        is_doubted = journal and journal.path != named
        confirm = recover_command(selection.paths, journal.path) if journal and is_doubted else ""
        left, recovery = files[0].left, Recovery(files[0].left, confirm)
        # Only a journal knows the processes of commands.
        for name, owed in journal.left.items() if journal else ():
            left.get(name, owed).commands = owed.commands
        own = options._replace(
            redactor=secrets,
            journal=journal.path if journal else None,
            log=None if files[0].heading else files[0].path,
        )
        can_help = not all(owed.is_hopeless for owed in left.values())
        listeners = [recovery, *(files if can_help and plan.suites else ()), pass_on]
        run_plan(plan, selection, own, listeners, control, runner=recovery.run_suite)
        for file in files:
            file.remove_if_paid()
    signal = control.signal
    code = 128 + signal if signal else emit.tally.exit_code(strict=False)
    emit(RunFinished(time.time(), code, signal.name if signal else None))
    return code or int(emit.lost_subscriber)
