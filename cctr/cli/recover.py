"""`--recover`."""

import gc
import hashlib
from collections import Counter
from typing import BinaryIO

import click

from cctr.cli.arguments import Arguments
from cctr.cli.display import display
from cctr.cli.reports import making_way, report_subscribers
from cctr.engine.run import run_plan
from cctr.log.inputs import pair_up
from cctr.log.reader import CUT, Log, read_log
from cctr.log.writer import RecoveryWriter
from cctr.model.events import Subscriber
from cctr.model.plan import Case, File, Plan, Selection, Suite
from cctr.model.result import Status
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.plan.build import build_plan
from cctr.process.control import Control
from cctr.recovery import orphans
from cctr.recovery.owed import Remains, remains_of
from cctr.recovery.release import Recovery
from cctr.report.run import Run
from cctr.report.stuck import StuckNotice
from cctr.report.wording import located


def main(arguments: Arguments) -> int:
    path = str(arguments.recover)
    if arguments.selection._replace(paths=(".",)) != Selection():
        raise click.UsageError("--recover tears down all that is left, and takes no selection")
    try:
        file = open(path, "r+b")  # noqa: SIM115 (only a failure to open is the user's fault)
    except OSError as error:
        raise _refusal(f"cannot add to '{path}': {error.strerror or error}") from None
    with file:
        if not orphans.lock(file):
            raise _refusal(f"another --recover is at work on '{path}'")
        log = read_log(path)
        if log.damage and log.damage.kind != CUT:
            raise _refusal(located(log.damage))
        if log.started and not log.finished and orphans.is_alive(log.started.runner):
            pid = log.started.runner.pid
            raise _refusal(f"the run of '{path}' still goes on, as process {pid}")
        return _recover(arguments, log, file)


def _refusal(message: str) -> click.BadParameter:
    return click.BadParameter(message, param_hint="--recover")


def _recover(arguments: Arguments, log: Log, file: BinaryIO) -> int:
    suites = remains_of(log.events, log.recovery)
    left = {remains.name: remains for remains in suites if not remains.is_torn_down}
    whole = build_plan(arguments.selection.paths)
    plan = _plan(whole, log, left)
    run, recovery, control = Run(), Recovery(left), Control()
    reports = report_subscribers(arguments, whole, run, [log.path])
    for step in (step for remains in suites for step in remains.done.values()):
        if step.status is Status.FAILED:
            click.echo(f"Failed earlier, and is not run again: {step.case.label}")
    subscribers: list[Subscriber] = [run, recovery]
    if any(left[suite.name].needs_recovery for suite in plan.suites):
        subscribers.append(RecoveryWriter(file))
    if left:
        shown = display(arguments, run, control)
        subscribers += [making_way(shown), *reports, StuckNotice(shown.notice), shown]
    else:
        click.echo(f"Nothing to recover from {log.path}")
        subscribers += reports
    options = arguments.options._replace(strict=False, fail_fast=False)
    gc.enable()
    with control.handling_signals():
        return run_plan(
            plan, arguments.selection, options, subscribers, control, runner=recovery.run_suite
        )


def _plan(whole: Plan, log: Log, left: dict[str, Remains]) -> Plan:
    """The suites that need recovery, under the log's names, with only their remaining steps."""
    today = pair_up(log.inputs.suites, whole.suites)
    hashed = {suite.name: set(suite.files.values()) for suite in log.inputs.suites}
    suites, diagnostics = [], []
    for name, remains in left.items():
        if not (suite := today.get(name)):
            message = f"the suite '{name}' is not torn down, and the paths lead to no sound copy"
            diagnostics.append(Diagnostic(Severity.ERROR, "recovery", message, Span(log.path)))
            diagnostics += (
                found for found in whole.diagnostics if found.severity is Severity.ERROR
            )
            continue
        teardown = suite.teardown
        is_same = not teardown or hashlib.sha256(teardown.content).hexdigest() in hashed[name]
        if teardown and not is_same:
            message = "this file has changed since the run, so its steps are told apart by name"
            diagnostics.append(warning("changed", message, Span(teardown.path)))
        suites.append(_remainder(suite, remains, is_same))
    return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)))


def _remainder(suite: Suite, remains: Remains, is_same: bool) -> Suite:
    def only(file: File, cases: tuple[Case, ...] = ()) -> File:
        # The secrets that any case declares stay secret.
        secrets = {name for case in file.cases for name in case.settings.secrets}
        settings = file.settings._replace(secrets=(*file.settings.secrets, *sorted(secrets)))
        return file._replace(settings=settings, cases=cases)

    names = Counter(result.case.name for result in remains.done.values())
    steps = []
    for case in suite.teardown.cases if suite.teardown else ():
        names[case.info.name] -= 1
        if not (case.info.number in remains.done if is_same else names[case.info.name] >= 0):
            steps.append(case._replace(info=case.info._replace(suite=remains.name)))
    return suite._replace(
        name=remains.name,
        setup=suite.setup and only(suite.setup),
        files=tuple(map(only, suite.files)),
        teardown=only(suite.teardown, tuple(steps)) if suite.teardown and steps else None,
    )
