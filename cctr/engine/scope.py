"""A run, a suite and a file. Each owns its names and resources, and releases them in reverse."""

import os
import time

from cctr.directives.environment import declared_secrets
from cctr.engine.artifacts import Artifacts
from cctr.engine.emitter import Emitter
from cctr.engine.environment import Environments
from cctr.engine.names import SuiteNames
from cctr.engine.options import Options
from cctr.engine.services import Services
from cctr.model.events import Problem, SuiteFinished, SuiteStarted
from cctr.model.plan import Binding, Role, Suite
from cctr.model.source import Diagnostic, Severity, Span, warning
from cctr.process import workspace
from cctr.process.child import Limits
from cctr.process.control import Control
from cctr.process.groups import Leftovers
from cctr.process.lifetime import Lifetime
from cctr.process.machine import Ports

# A socket takes no timeout that is much longer.
_FOR_EVER = 1e9


class RunScope(Lifetime):
    """Owns the processes that commands leave in the background."""

    def __init__(self, options: Options, control: Control, emit: Emitter) -> None:
        super().__init__()
        self.options = options
        self.control = control
        self.emit = emit
        self.redactor = emit.redactor
        self.leftovers = Leftovers()
        self.ports = Ports()
        self._removed: list[str] = []
        if not options.keep:
            self.callback(self._remove_again)
            self.callback(self.leftovers.stop)

    def error(
        self, kind: str, message: str, span: Span, suite: str | None = None, hint: str = ""
    ) -> None:
        self.emit(Problem(Diagnostic(Severity.ERROR, kind, message, span, hint), suite))
        self.control.halted |= self.options.fail_fast

    def remove(self, directory: str) -> None:
        workspace.remove(directory)
        self._removed.append(directory)

    def _remove_again(self) -> None:
        """A process in the background may have gone on writing there."""
        for path in self._removed:
            if not workspace.remove(path):
                message = "this directory could not be removed"
                self.emit(Problem(warning("left-behind", message, Span(path))))


class SuiteScope(Lifetime):
    """Owns the work directory, and the names and services of setup and teardown."""

    def __init__(self, suite: Suite, run: RunScope, scratch: str) -> None:
        super().__init__()
        self.suite = suite
        self.run = run
        self.scratch = scratch
        self.secrets = declared_secrets(suite)
        self.environments = Environments(suite, scratch, run.redactor, self.secrets)
        self.names = SuiteNames(suite, run.emit)
        self.services = Services(run.redactor, self.error)
        self.artifacts = Artifacts(suite.name, run.options.artifacts, run.redactor, self.error)
        self.is_kept = run.options.keep
        self.setup_failed = False
        self._logs: tuple[str, ...] = ()
        for case in suite.cases() if self.secrets else ():
            for name, cell in (case.row or {}).items():
                if name in self.secrets:
                    run.redactor.add(name, cell.text or "")

    def __enter__(self) -> "SuiteScope":
        self.run.emit(SuiteStarted(self.suite.name, time.time(), self.scratch))
        self.callback(self._finish)
        self.callback(self._save_evidence)
        self.callback(self.services.stop)
        return self

    def error(self, kind: str, message: str, span: Span, hint: str = "") -> None:
        self.run.error(kind, message, span, self.suite.name, hint)

    def _save_evidence(self) -> None:
        logs = [service.log for service in self.services if service.log]
        self._logs = self.artifacts.finish(logs, stay=self.is_kept)

    def _finish(self) -> None:
        if not self.is_kept:
            self.run.remove(self.scratch)
        kept = (
            workspace.work_directory(self.scratch)
            if os.path.isdir(self.scratch) and self.is_kept
            else None
        )
        self.run.emit(
            SuiteFinished(self.suite.name, time.time(), self.setup_failed, kept, self._logs)
        )


class FileScope(Lifetime):
    """Owns a file's captures, its shared shell, its cookies and, among tests, its services."""

    def __init__(self, suite: SuiteScope, role: Role) -> None:
        super().__init__()
        self.suite = suite
        self.run = suite.run
        self.role = role
        self.bindings = suite.names.for_file(role)
        control = suite.run.control
        self.alarm = control.abandon if role is Role.TEARDOWN else control.interrupt
        # Whether each condition of a `%skip` held, by its place.
        self.conditions: dict[Span, bool] = {}
        if role is Role.TEST:
            self.callback(suite.services.stop, self)

    def must_stop(self) -> bool:
        return self.alarm.is_set or (self.role is not Role.TEARDOWN and self.run.control.halted)

    def limits(self, seconds: float | None) -> Limits:
        options = self.run.options
        return Limits(min(seconds or options.timeout, _FOR_EVER), options.max_output, self.alarm)

    def bind(self, name: str, value: Binding) -> None:
        """A value that no case uses is not kept, so passing output never piles up."""
        self.suite.names.remember(name, value)
        if name in self.suite.names.used or value.constant:
            self.bindings[name] = value
