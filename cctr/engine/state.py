"""What the parts of a run, of a suite and of a file share."""

from typing import TYPE_CHECKING

from cctr.engine.emitter import Emitter
from cctr.engine.environment import Environments
from cctr.engine.options import Options
from cctr.model.document import Reference
from cctr.model.events import Captured, Problem
from cctr.model.plan import Binding, Role, Suite
from cctr.model.source import Diagnostic, Severity, Span
from cctr.process.child import Limits
from cctr.process.control import Alarm, Control
from cctr.process.groups import Leftovers
from cctr.process.machine import Ports

if TYPE_CHECKING:
    from cctr.drivers.http import HttpDriver
    from cctr.drivers.shared_shell import SharedShell
    from cctr.engine.artifacts import Artifacts
    from cctr.engine.services import Running

# A socket takes no timeout that is much longer.
_FOR_EVER = 1e9


class RunState:
    def __init__(self, options: Options, control: Control, emit: Emitter) -> None:
        self.options = options
        self.control = control
        self.emit = emit
        self.redactor = emit.redactor
        self.leftovers = Leftovers()
        self.ports = Ports()
        # Directories to remove again at the end: a process in the background may be writing there.
        self.debris: list[str] = []

    def error(
        self, kind: str, message: str, span: Span, suite: str | None = None, hint: str = ""
    ) -> None:
        self.emit(Problem(Diagnostic(Severity.ERROR, kind, message, span, hint), suite))
        self.control.halted |= self.options.fail_fast


def declared_secrets(suite: Suite) -> tuple[str, ...]:
    """A name that is secret anywhere in a suite is secret in all of it."""
    lists = {case.settings.secrets for case in suite.cases()}
    lists.update(file.settings.secrets for file in suite.all_files())
    return tuple(sorted({name for names in lists for name in names}))


class SuiteState:
    """`shared` holds what setup defined, and `latest` the last value of each name, for teardown."""

    def __init__(self, suite: Suite, run: RunState, scratch: str) -> None:
        self.suite = suite
        self.run = run
        self.scratch = scratch
        self.secrets = declared_secrets(suite)
        self.environments = Environments(suite, scratch, run.redactor, self.secrets)
        self.shared: dict[str, Binding] = {}
        self.latest: dict[str, Binding] = {}
        # For each name without a value, the case that should have given it one and what it did.
        self.lost: dict[str, str] = {}
        self.ports: dict[tuple[str, Span], Binding] = {}
        self.services: list[Running] = []
        self.http: HttpDriver | None = None
        self.artifacts: Artifacts | None = None
        self.for_teardown = self._names_for_teardown()
        self.wanted = self.for_teardown.union(*{case.uses for case in suite.cases()})
        for case in suite.cases() if self.secrets else ():
            for name, cell in (case.row or {}).items():
                if name in self.secrets:
                    run.redactor.add(name, cell.text or "")

    def _names_for_teardown(self) -> set[str]:
        names: set[str] = set()
        for case in self.suite.teardown.cases if self.suite.teardown else ():
            parts = (part for variable in case.settings.env for part in variable.value)
            names.update(
                case.uses, *(part.names() for part in parts if isinstance(part, Reference))
            )
            names.update(port.name for port in case.settings.ports)
        return names

    def remember(self, name: str, value: Binding) -> None:
        if name in self.for_teardown and self.latest.get(name) != value:
            self.latest[name] = value
            is_secret = self.run.redactor.hide_within(value) != value
            self.run.emit.send_hidden(Captured(self.suite.name, name, None if is_secret else value))


class FileState:
    def __init__(self, suite: SuiteState, role: Role) -> None:
        self.suite = suite
        self.run = suite.run
        self.role = role
        inherited = {Role.SETUP: suite.shared, Role.TEARDOWN: suite.latest}
        self.bindings = inherited[role] if role in inherited else dict(suite.shared)
        control = suite.run.control
        self.alarm: Alarm = control.abandon if role is Role.TEARDOWN else control.interrupt
        self.conditions: dict[Span, bool] = {}
        self.shells: dict[str, SharedShell] = {}

    def must_stop(self) -> bool:
        return self.alarm.is_set or (self.role is not Role.TEARDOWN and self.run.control.halted)

    def limits(self, seconds: float | None) -> Limits:
        options = self.run.options
        return Limits(min(seconds or options.timeout, _FOR_EVER), options.max_output, self.alarm)

    def bind(self, name: str, value: Binding) -> None:
        """A value that no case uses is not kept, so passing output never piles up."""
        self.suite.remember(name, value)
        if name in self.suite.wanted or value.constant:
            self.bindings[name] = value
