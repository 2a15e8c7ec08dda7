"""The scopes of a run, a suite and a file, which own names and resources.

Each releases what it owns in reverse order. The modules of this package hold those things.
"""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from cctr.directives.families.environment import declared_secrets
from cctr.directives.families.scopes import SHARED
from cctr.engine.crew import Crew
from cctr.engine.emitter import Emitter
from cctr.engine.options import Options
from cctr.engine.scope.artifacts import Artifacts
from cctr.engine.scope.environments import Environments, read_bytes, text_of_file
from cctr.engine.scope.running_services import Services
from cctr.engine.scope.teardown_values import ForTeardown
from cctr.engine.scope.visible_names import Names, names_used
from cctr.model.events import (
    FileRead,
    LeftBehind,
    LeftStep,
    Problem,
    Subscriber,
    SuiteFinished,
    SuiteStarted,
)
from cctr.model.observation import Refused
from cctr.model.plan import Binding, Case, Role, Suite
from cctr.model.result import CaseResult
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process import workspace
from cctr.process.child import Limits
from cctr.process.control import Control
from cctr.process.lifetime import Lifetime
from cctr.process.machine import Ports, affordable_jobs
from cctr.process.stopping import Leftovers

# A socket takes no timeout that is much longer.
_FOR_EVER = 1e9


class RunScope(Lifetime):
    """The state of a whole run. It owns the processes that commands leave in the background."""

    def __init__(self, options: Options, control: Control, emit: Emitter) -> None:
        super().__init__()
        self.options = options
        self.control = control
        self.emit = emit
        self.redactor = emit.redactor
        self.leftovers = Leftovers()
        self.ports = Ports()
        self.crew = Crew(affordable_jobs(options.jobs))
        self.caller = dict(os.environ)
        # The names that `%secret` declares in any suite.
        self.secret_names: tuple[str, ...] = ()
        self._removed: list[str] = []
        if not options.keep:
            self.callback(self._remove_again)
            self.callback(self.leftovers.stop)

    def error(
        self, kind: str, message: str, span: Span, suite: str | None = None, hint: str = ""
    ) -> None:
        self.emit(Problem(Diagnostic(Severity.ERROR, kind, message, span, hint), suite))
        self.control.halted |= self.options.fail_fast

    @contextmanager
    def guard(self, suite: Suite) -> Iterator[None]:
        """Report a fault of cctr's own as the suite's error, so that others still tear down."""
        try:
            yield
        except Exception as error:
            message = f"cctr could not finish this suite: {error!r}"
            self.error("internal", message, Span(suite.directory), suite.name)

    def remove(self, directory: str) -> None:
        workspace.remove(directory)
        self._removed.append(directory)

    def _remove_again(self) -> None:
        """Remove the directories once more, since a background process may have written there."""
        for path in self._removed:
            if not workspace.remove(path):
                message = "this directory could not be removed"
                self.emit(Problem(warning("left-behind", message, Span(path))))


class SuiteScope(Lifetime):
    """The state of a suite: its work directory, and the names, services and debts of setup."""

    def __init__(
        self, suite: Suite, run: RunScope, scratch: str, outer: "SuiteScope | None" = None
    ) -> None:
        super().__init__()
        self.suite = suite
        self.run = run
        self.scratch = scratch
        self.outer = outer
        self.secrets = declared_secrets(suite)
        self.shared_scratch: str | None = outer.shared_scratch if outer else None
        if suite.setup and suite.setup.settings[SHARED]:
            self.shared_scratch = scratch
        home = suite.promise.directory(suite.directory, run) if suite.promise else suite.directory
        self.environments = Environments(
            suite._replace(directory=home),
            self.shared_scratch,
            run.caller,
            run.redactor,
            self.secrets,
        ).within(scratch)
        self.used = names_used(suite)
        self.of_setup: Names = Names(outer.of_setup if outer else None)
        self.for_teardown = ForTeardown(suite, run.emit)
        self.used.update(self.for_teardown.wanted)
        self.services: Services = Services(
            run.redactor, self.error, outer.services if outer else None
        )
        self.logs: list[str] = []
        self.debts: list[Debt] = []
        self.artifacts = Artifacts(suite.name, run.options.artifacts, run.redactor, self.error)
        self.is_kept = run.options.keep
        # The steps that are not done, the names that they would give, and debts without values.
        self.owed: list[LeftStep] = []
        self.owed_names: set[str] = set()
        self.lost: list[LeftStep] = []
        # The names that a case ran to capture, and did not.
        self.missed_names: set[str] = set()
        self.has_run = self.is_torn_down = False
        # Whether a suite that its setup serves still owes something.
        self.serves_owed = False
        self.setup_failed = False
        # In a recovery, this fails a step whose green result does not show that it is done.
        self.review: Callable[[Case, CaseResult], CaseResult] | None = None
        self.places = {file.path: place for place, file in enumerate(suite.all_files())}
        self._inputs = set(map(os.path.abspath, suite.inputs))
        self._kept_logs: tuple[str, ...] = ()
        for case in suite.cases() if self.secrets else ():
            for name, cell in (case.row or {}).items():
                if name in self.secrets:
                    run.redactor.add(name, cell.text or "", in_part=True)

    def __enter__(self) -> "SuiteScope":
        outer = self.suite.outer.name if self.suite.outer else None
        self.run.emit(SuiteStarted(self.suite.name, time.time(), self.scratch, outer))
        self.callback(self._finish)
        self.callback(self._save_evidence)
        self.callback(self.services.stop)
        for name, value in self.of_setup.values.items():
            self.for_teardown.remember(name, value, ())
        return self

    def error(self, kind: str, message: str, span: Span, hint: str = "") -> None:
        self.run.error(kind, message, span, self.suite.name, hint)

    def note_run(self) -> None:
        """Note that a case has run, so that this suite and those above it now owe teardown."""
        self.has_run = True
        if self.outer:
            self.outer.note_run()

    @property
    def is_owed(self) -> bool:
        """Whether `--recover` has work to do, for which it needs the directory."""
        return self.serves_owed or (self.has_run and bool(self.owed))

    def tell_what_is_left(self) -> None:
        if self.is_owed or self.lost:
            work, options = workspace.work_directory(self.scratch), self.run.options
            left = LeftBehind(self.suite.name, lost=tuple(self.lost))
            if self.is_owed:
                kept = work if os.path.isdir(work) else None
                left = left._replace(owed=tuple(self.owed), kept=kept)
            self.run.emit(left._replace(journal=options.journal, log=options.log))

    def read(self, path: str) -> str:
        """The text of a file that a verdict rests on."""
        self.note_input(path)
        return text_of_file(self._content(path), path)

    def _content(self, path: str) -> bytes:
        promised = self.suite.promised(path)
        return read_bytes(path) if promised is None else promised

    def note_input(self, path: str) -> None:
        """Log the digest of a file that the plan did not know of, unless the run made it."""
        path = os.path.abspath(path)
        scratches = tuple(f"{scratch}/" for scratch in (self.scratch, self.shared_scratch))
        if path not in self._inputs and not path.startswith(scratches):
            self._inputs.add(path)
            try:
                digest = hashlib.sha256(self._content(path)).hexdigest()
            except Refused:
                digest = None
            self.run.emit(FileRead(self.suite.name, self.run.redactor.hide(path), digest))

    def _save_evidence(self) -> None:
        self._kept_logs = self.artifacts.finish(self.logs, stay=self.is_kept)

    def _finish(self) -> None:
        is_cut_off = self.has_run and not self.is_torn_down
        if self.outer and (self.is_owed or is_cut_off):
            self.outer.serves_owed = True
        if is_cut_off:
            # After a fault of the runner's own, all stays as it would after a kill.
            return
        self.tell_what_is_left()
        if not (self.is_kept or self.is_owed):
            self.run.remove(self.scratch)
        elif not self.is_kept:
            # Recovery has no use for the logs of services, and they may hold secrets.
            for log in self.logs:
                workspace.remove(log)
        is_there = self.is_kept and os.path.isdir(self.scratch)
        kept = workspace.work_directory(self.scratch) if is_there else None
        name, logs = self.suite.name, self._kept_logs
        self.run.emit(SuiteFinished(name, time.time(), self.setup_failed, kept, logs))


class FileScope(Lifetime):
    """The state of a file: its captures, debts, shared shell, cookies and services.

    An independent case has one of its own, within that of its `file`. The services of a setup
    belong to the suite.
    """

    def __init__(
        self,
        suite: SuiteScope,
        role: Role,
        publish: Subscriber | None = None,
        within: "FileScope | None" = None,
    ) -> None:
        super().__init__()
        self.suite = suite
        self.run = run = suite.run
        self.role = role
        self.file: FileScope = within or self
        self.scratch: str = (within or suite).scratch
        self.environments: Environments = (within or suite).environments
        self.alarm = run.control.abandon if role is Role.TEARDOWN else run.control.interrupt
        # Results go through this, which holds them back until it is their turn.
        self.publish = publish or run.emit
        self.debts: list[Debt] = []
        # Whether a step that works in its directory is not done.
        self.is_owed = False
        # The rank of what is defined above its first case.
        self.top: tuple[int, ...] = ()
        # Whether each condition of a `%skip` held, by its place.
        self.conditions: dict[Span, bool] = {}
        self.services: Services = (within or suite).services
        if within:
            self.names: Names = Names(within.names)
        elif role is Role.TEST:
            self.names = Names(suite.of_setup)
            self.services = Services(run.redactor, suite.error, suite.services)
        else:
            is_setup = role is Role.SETUP
            self.names = suite.of_setup if is_setup else suite.for_teardown.names(suite.of_setup)

    def __exit__(self, *details: Any) -> None:
        """Release everything. Services go first, since they may be at work in the directory."""
        if self.file is self and self.services is not self.suite.services:
            self.callback(self.services.stop)
        super().__exit__(*details)

    @property
    def is_among_others(self) -> bool:
        return self.publish is not self.run.emit

    def work_in(self, scratch: str) -> None:
        self.scratch, self.environments = scratch, self.environments.within(scratch)

    def copy_work_directory(self, spares: workspace.SpareParts | None = None) -> None:
        original = self.scratch
        copy = spares.take() if spares else workspace.part_of(self.suite.scratch)
        self.callback(self._drop, copy, spares.give_back if spares else workspace.remove_part)
        workspace.copy_part(original, copy)
        self.work_in(copy)

    def _drop(self, copy: str, remove: Callable[[str], None]) -> None:
        if not (self.suite.is_kept or self.is_owed):
            remove(copy)

    def begin_teardown(self, publish: Subscriber | None) -> None:
        self.role, self.alarm = Role.TEARDOWN, self.run.control.abandon
        self.publish = publish or self.run.emit

    def must_stop(self) -> bool:
        return self.alarm.is_set or (self.role is not Role.TEARDOWN and self.run.control.halted)

    def limits(self, seconds: float | None) -> Limits:
        options = self.run.options
        return Limits(min(seconds or options.timeout, _FOR_EVER), options.max_output, self.alarm)

    def rank(self, case: Case | None) -> tuple[int, ...]:
        return (self.suite.places[case.info.file], case.info.number) if case else self.top

    def bind(self, name: str, value: Binding, case: Case | None, is_used: bool = False) -> None:
        """Give a name its value. One that no case uses is dropped, to save memory."""
        self.suite.for_teardown.remember(name, value, self.rank(case))
        is_used = is_used or name in self.suite.used or bool(self.run.options.holder)
        if is_used or value.constant or self.role is Role.SETUP:
            self.names.bind(name, value)

    def remember(self, case: Case, name: str, members: Mapping[str, Binding]) -> None:
        for key, value in members.items():
            self.suite.for_teardown.remember(name, value, self.rank(case), key)


class Debt(NamedTuple):
    """A step that `%defer` owes, with its values as its row, and the scope that it runs in."""

    step: Case
    scope: FileScope
