"""Finish the life of a suite that an earlier run left: commands, steps, services, directory."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from cctr.directives.families.choosing import SKIP
from cctr.directives.families.contracts import service_name
from cctr.directives.families.environment import ENV, Variable
from cctr.directives.families.scopes import LET
from cctr.directives.families.services import ORDERS, PORT
from cctr.engine.case import run_case
from cctr.engine.case.task import NotRun
from cctr.engine.file import pay, run_file
from cctr.engine.scope import Debt, FileScope, RunScope, SuiteScope
from cctr.engine.scope.teardown_values import LOGIN
from cctr.engine.scope.visible_names import Names, names_for_step
from cctr.engine.suite import Nest, tear_down
from cctr.model.document import names_of
from cctr.model.events import CaseFinished, DebtOwed, Event, LeftStep, Problem, Stopping
from cctr.model.observation import Cause
from cctr.model.plan import Binding, Case, CaseInfo, Role
from cctr.model.result import PASSING, Attempt, CaseResult, Failure, Reason, Status
from cctr.model.source import Span, note, warning
from cctr.process import workspace
from cctr.process.stopping import Patience
from cctr.recovery import orphans
from cctr.recovery.ledger import Owed
from cctr.report.failure import headline

_NO_SECRET = "needs a secret, which no log holds"
_WAITS = NotRun(Status.NOT_RUN, Reason.STOPPED, "a suite below is not torn down yet")


class Recovery:
    """The runner of suites whose teardown files hold only the steps that are left.

    It is a subscriber too, and so keeps its picture of what remains up to date. `confirm` is the
    command by which the user accepts a result that proves nothing. Without one, all are accepted.
    """

    def __init__(self, left: Mapping[str, Owed], confirm: str) -> None:
        self._left, self._confirm = left, confirm

    def __call__(self, event: Event) -> None:
        if isinstance(event, CaseFinished):
            self._left[event.result.case.suite].add(event, in_recovery=True)

    def run_suite(self, nest: Nest, run: RunScope, outer: "_Release | None" = None) -> None:
        owed = self._left.get(nest.suite.name)
        if owed is None or owed.is_hopeless:
            if owed:
                _tell_again(SuiteScope(nest.suite, run, owed.scratches[-1]), owed)
            return self._run_inner(nest, run, outer)
        usable = filter(_has_work_directory, filter(None, (owed.with_state, owed.in_use)))
        scratch = next(usable, None) or workspace.scratch_name()
        scope = SuiteScope(nest.suite, run, scratch, outer.scope if outer else None)
        with run.guard(nest.suite), scope:
            release = _Release(scope, owed, outer)
            if self._confirm:
                scope.review = partial(self._review, owed)
            release.restore()
            self._run_inner(nest, run, release)
            release.run_steps()
            release.clear_away()
        return None

    def _review(self, owed: Owed, step: Case, result: CaseResult) -> CaseResult:
        """The result, or a failure if it is green and the thing may still stand.

        `destroy` passes where there is no state file, and a condition may skip a step only because
        this environment differs from that of the run.
        """
        is_ruled_out = result.why is Reason.GUARD or (
            result.why is Reason.SKIP and all(skip.condition for skip in step.settings[SKIP])
        )
        reads_files = result.status in PASSING and bool(step.script)
        if (is_ruled_out or reads_files) and (gone := _missing_directory(step.info, owed)):
            reason = f"{'skipped' if is_ruled_out else 'passed'}, but without the run's files"
            advice = f"They were in {gone}. If you can, put them back and recover again."
        elif is_ruled_out and owed.has_failed(step.info):
            reason = "skipped now, but it failed before"
            advice = "Recover again with the environment that the run had."
        else:
            return result
        details = (advice, f"If this result is right all the same: {self._confirm}")
        failure = Failure(Cause.ERROR, reason, details=details)
        attempt = (result.attempt or Attempt(1, 0.0))._replace(failures=(failure,))
        return result._replace(status=Status.FAILED, reason=reason, why=None, attempt=attempt)

    def _run_inner(self, nest: Nest, run: RunScope, outer: "_Release | None") -> None:
        run.crew.run_all(len(nest.inner), lambda n: self.run_suite(nest.inner[n], run, outer))


def _has_work_directory(scratch: str) -> bool:
    return orphans.is_scratch(scratch) and os.path.isdir(workspace.work_directory(scratch))


def _missing_directory(step: CaseInfo, owed: Owed) -> str:
    """The work directory that the step would have had in the run, if that is gone."""
    for scratch in owed.directories_of(step):
        work = workspace.work_directory(scratch)
        is_part = os.path.dirname(scratch) in owed.scratches
        if not (os.path.isdir(work) if is_part else _has_work_directory(scratch)):
            return work
    return ""


def _remove_stale_files(scratch: str, in_use: list[str]) -> None:
    """Remove a killed run's logs of services and files of values, which may hold secrets."""
    with suppress(OSError), os.scandir(scratch) as entries:
        for entry in entries:
            if not (entry.is_dir() or entry.path in in_use):
                os.remove(entry.path)


def _report_unrun(scope: SuiteScope, result: CaseResult) -> None:
    scope.owed.append(LeftStep(result.case, result.reason or result.status, result.command))
    scope.run.emit(CaseFinished(result))


def _tell_again(scope: SuiteScope, owed: Owed) -> None:
    commands = {case.info.name: case.text.command for case in scope.suite.cases()}
    commands |= {debt.step.name: debt.command for debt in owed.unpaid}
    for result in list(owed.undone.values()):
        reason = result.reason or _NO_SECRET
        command = commands.get(result.case.name, "")
        _report_unrun(scope, result._replace(reason=reason, command=command))
    scope.note_run()
    scope.tell_what_is_left()


class _Release:
    """The recovery of one suite."""

    def __init__(self, scope: SuiteScope, owed: Owed, outer: "_Release | None") -> None:
        self.scope, self.owed = scope, owed
        self.values = {name: value for name, value in owed.values.items() if value}
        # For each name of a service that would not start again, or of its port, that service.
        self.down: dict[str, str] = dict(outer.down) if outer else {}
        scope.note_run()
        owed.note_run()
        owed.undone.clear()
        owed.is_finished = False

    def restore(self) -> None:
        """Give the scope the directory, the names and the services that it had."""
        scope, owed, suite = self.scope, self.owed, self.scope.suite
        self._stop_commands()
        has_steps = bool(owed.unpaid or (suite.teardown and suite.teardown.cases))
        is_needed = has_steps or any(inner.is_left for inner in owed.inner)
        if is_needed and scope.scratch not in owed.scratches:
            workspace.create(scope.scratch, suite.fixture)
            self._warn("the work directory is gone, so teardown has a fresh one, without any state")
        # What setup chose must not be chosen anew.
        for file in filter(None, (other.setup for other in (suite, *suite.outers()))):
            scope.of_setup.evaluated.update(let.span for let in file.settings[LET])
            for settings in (file.settings, *(case.settings for case in owed.starters)):
                for port in (port for port in settings[PORT] if port.name in self.values):
                    scope.run.resource(port, self.values[port.name]._replace)
        # Here, the names of setup are only those of the services that were started again.
        scope.for_teardown.restore({**self.values, **scope.of_setup.values}, owed.members)
        running = [each for each in owed.services if orphans.is_running(*each)]
        names = {started.service for started, _ in running}
        gone = [case for case in owed.starters if is_needed and service_name(case) not in names]
        restarted = set(map(service_name, gone))
        scope.services.own += (
            orphans.Orphan(started, scratch)
            for started, scratch in owed.services
            if started.service not in restarted
        )
        for case in gone:
            self._start_again(case)

    def _stop_commands(self) -> None:
        """A `destroy` must not run beside the `apply` that was cut off."""
        owed, run = self.owed, self.scope.run
        for case in owed.running.values():
            if case.role is not Role.TEARDOWN:
                # The result of an independent case waits for those before it.
                fate = "may have been cut off" if case.independent else "was cut off"
                message = f"'{case.name}' {fate}, so nothing that it would capture is known"
                hint = "if it makes something that teardown cannot find, remove that by hand"
                run.emit(Problem(warning("cut-off", message, case.span, hint), owed.name))
        sessions = set()
        for scratch in dict.fromkeys(owed.scratches):
            for leader in owed.commands.values():
                sessions |= {process.session for process in orphans.session_of(leader, scratch)}
            if owed.running.keys() - owed.commands.keys():
                sessions |= orphans.unlogged_commands(scratch)
        if sessions := sessions - {started.process.pid for started, _ in owed.services}:
            what = f"the commands that the killed run left in {owed.name}"
            patience = Patience(run.control.abandon, lambda left: run.emit(Stopping(what, left)))
            orphans.stop_commands(sessions, patience)
            self._note("stopped the commands that the killed run left running")

    def _start_again(self, case: Case) -> None:
        """Any step may need any service, as through an address in a state file."""
        scope, name = self.scope, service_name(case)
        lets = tuple(let for let in case.settings[LET] if let.binds not in self.values)
        case = case._replace(settings=case.settings.without(ORDERS).changed(LET, lets), debts=())
        file = scope.enter_context(FileScope(scope, Role.SETUP))
        file.names = Names(scope.for_teardown.names(scope.of_setup))
        file.alarm = scope.run.control.abandon
        result, has_worked = run_case(case, file)
        if has_worked:
            scope.of_setup.bind(name, file.names.values[name])
            return self._note(f"started the service '{name}' again")
        self._warn(f"the service '{name}' could not be started again: {headline(result)}")
        # Another server may have its port by now, whose 404 would count as done.
        if result.status is Status.FAILED:
            ports = {port.name for port in case.settings[PORT]} & (case.uses | case.defines)
            self.down |= dict.fromkeys([name, *ports], name)
        return None

    def run_steps(self) -> None:
        """The debts of test files, and then the same end that the suite would have had."""
        scope, owed = self.scope, self.owed
        cascade = _WAITS if any(inner.has_untried_steps for inner in owed.inner) else None
        adopted = {service.name for service in scope.services if not service.starter}
        of_tests = list(self._debts({Role.TEST}))
        scope.debts += self._debts({Role.SETUP, Role.TEARDOWN})
        pay(of_tests, cascade=cascade)
        for result in owed.vanished:
            reason = "the teardown no longer has this step"
            _report_unrun(scope, CaseResult(result.case, Status.NOT_RUN, 0, reason, result.command))
        if file := scope.suite.teardown:
            steps = []
            for case, secrets in _with_lost_secrets(file.cases, owed):
                if obstacle := self._obstacle(case, secrets):
                    run_file(file._replace(cases=(case,)), Role.TEARDOWN, scope, obstacle)
                else:
                    steps.append(_without_restarts(case, adopted))
            scope.suite = scope.suite._replace(teardown=file._replace(cases=tuple(steps)))
        tear_down(scope, cascade)
        owed.is_finished = True

    def _obstacle(self, step: Case, secrets: set[str]) -> NotRun | None:
        if secrets:
            names = ", ".join(f"<<{name}>>" for name in sorted(secrets))
            return NotRun(Status.BLOCKED, Reason.LOST_SECRET, f"{_NO_SECRET}: {names}")
        for name in sorted(self.down.keys() & names_for_step(step)):
            return NotRun(Status.NOT_RUN, Reason.STOPPED, f"needs the service '{self.down[name]}'")
        return None

    def _debts(self, roles: set[Role]) -> Iterator[Debt]:
        """Those that can be paid. The others are reported here."""
        scope = self.scope
        for debt in (debt for debt in self.owed.unpaid if debt.role in roles):
            if not (step := self.owed.steps.get(debt)):
                reason = f"the paths lead to no '%defer {debt.command}' in this file"
                _report_unrun(scope, CaseResult(debt.step, Status.NOT_RUN, 0, reason, debt.command))
                continue
            row = {name: value for name, value in debt.values if value and name[0] != "$"}
            row |= {name: value for name, value in scope.of_setup.values.items() if name in row}
            addresses, lacking = _addresses(debt, scope.run.caller)
            settings = step.settings.changed(ENV, (*step.settings[ENV], *addresses))
            read = step.uses.union(*(names_of(c) for n, c in step.cells.items() if n in step.uses))
            cells = {name: cell for name, cell in step.cells.items() if name in row}
            info = debt.step._replace(file=step.info.file)
            step = step._replace(info=info, settings=settings, row=row, cells=cells)
            own = scope.enter_context(FileScope(scope, Role.TEARDOWN))
            is_part = os.path.dirname(debt.scratch) == scope.scratch
            if is_part and os.path.isdir(workspace.work_directory(debt.scratch)):
                own.work_in(debt.scratch)
            secrets = {name for name, value in debt.values if not value} & read
            if obstacle := self._obstacle(step, secrets) or lacking:
                pay([Debt(step, own)], cascade=obstacle)
            else:
                yield Debt(step, own)

    def clear_away(self) -> None:
        """The directory stays while anything is owed, and the services while a step is untried."""
        scope, owed = self.scope, self.owed
        scope.is_kept |= owed.is_kept
        scope.serves_owed = any(inner.is_left for inner in owed.inner)
        if scope.is_kept or owed.has_untried_steps:
            return
        scope.services.stop()
        for started, scratch in reversed(owed.services):
            name, pid = started.service, started.process.pid
            if orphans.stop_service(started.process, scratch):
                self._note(f"stopped the service '{name}'")
            elif not started.process.birth:
                self._note(f"nothing proves that process {pid} is the service '{name}'; check it")
        for scratch in dict.fromkeys([*owed.scratches, scope.scratch]):
            for leader in orphans.unlogged_services(scratch):
                orphans.stop_service(leader, scratch)
                self._note("stopped a service that had only just started")
            if others := orphans.started_in(scratch):
                ids = ", ".join(str(process.pid) for process in others)
                self._note(f"processes that are no services still run: {ids}")
            if not orphans.is_scratch(scratch) and os.path.lexists(scratch):
                self._note(f"{scratch} is not plainly a directory of cctr's, and was left alone")
            elif scratch != scope.scratch:
                scope.run.remove(scratch)
            else:
                _remove_stale_files(scratch, scope.logs)

    def _note(self, message: str) -> None:
        name = self.owed.name
        self.scope.run.emit(Problem(note("recovery", message, Span(name)), name))

    def _warn(self, message: str) -> None:
        name = self.owed.name
        self.scope.run.emit(Problem(warning("recovery", message, Span(name)), name))


def _addresses(debt: DebtOwed, caller: Mapping[str, str]) -> tuple[list[Variable], NotRun | None]:
    """The variables of a request's address as they were. A password in one must be given again."""
    variables = []
    for name, value in debt.values:
        if name[0] == "$" and (text := (value or Binding("")).text):
            given = caller.get(name[1:], "")
            if not re.search(LOGIN, text):
                variables.append(Variable(name[1:], (text,)))
            elif re.sub(LOGIN, r"\1@", given) != re.sub(LOGIN, r"\1@", text):
                address = re.sub(LOGIN, r"\1", text)
                reason = f"needs {name} with its user and password, for {address}"
                return [], NotRun(Status.BLOCKED, Reason.LACKING, reason)
    return variables, None


def _with_lost_secrets(steps: tuple[Case, ...], owed: Owed) -> Iterator[tuple[Case, set[str]]]:
    """Each step, with the secret captures that alone keep it from running."""
    known = {*owed.values, *owed.members}
    lost = {name for name, value in owed.values.items() if value is None}
    for step in steps:
        is_skipped = not step.uses <= known.union(step.row or (), step.defines) or any(
            skip.condition is None for skip in step.settings[SKIP]
        )
        secrets = set() if is_skipped else lost & step.uses
        yield step, secrets
        known |= step.defines
        lost = lost | step.defines if secrets else lost - step.defines


def _without_restarts(case: Case, adopted: set[str]) -> Case:
    """A service that has outlived its run stays up as it is."""
    orders = tuple(o for o in case.settings[ORDERS] if not (o.restart and o.service in adopted))
    return case._replace(settings=case.settings.changed(ORDERS, orders))
