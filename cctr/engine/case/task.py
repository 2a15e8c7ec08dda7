"""A case that is about to run, as its driver sees it."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import cast

from cctr.check.context import Context
from cctr.check.expressions.bindings import fill
from cctr.check.verdict import judge
from cctr.drivers.protocol import Driver, Service, Task
from cctr.drivers.shell import run_condition
from cctr.engine.case.initial_values import of_services
from cctr.engine.scope import FileScope
from cctr.engine.scope.visible_names import ServiceValue
from cctr.model.document import Kind, Template
from cctr.model.events import CommandStarted, ServiceStarted, Stopping, Waiting
from cctr.model.observation import Cause, Filled, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Reason, Status
from cctr.process.child import Limits
from cctr.process.control import Pacing
from cctr.process.lifetime import Lifetime
from cctr.process.machine import mark
from cctr.process.stopping import Patience
from cctr.syntax.credentials import credentials_in_json


class NotRun(Exception):
    """The reason why a case does not run. One may serve all the cases after a failed one."""

    def __init__(self, status: Status, why: Reason, reason: str) -> None:
        self.status = status
        self.why = why
        self.reason = reason


@cache
def _driver(name: str) -> Driver:
    return cast(Driver, import_module(f"cctr.drivers.{name}"))


class CaseScope:
    """A case that is ready to run, with its values and environment. It implements `Task`."""

    def __init__(self, case: Case, context: Context, scope: FileScope) -> None:
        self.case = case
        self.context = context
        self.scope = scope
        self.environment: Mapping[str, str] = context.environment
        self.scratch = scope.scratch
        self.leftovers = scope.run.leftovers
        self.suite: Lifetime = scope.suite
        self.file: Lifetime = scope.file
        self.own: Lifetime = scope
        self.run: Lifetime = scope.run
        self.secret_names = scope.suite.secrets

    def observe(self, limits: Limits) -> Observation:
        return _driver(self.case.action.driver).observe(self, limits)

    def accepts(self, observation: Observation) -> bool:
        return not judge(self.case, observation, self.context).misses

    def hide(self, name: str, value: str) -> None:
        self.scope.run.redactor.add(name, value)

    def learn(self, variables: Mapping[str, str]) -> None:
        self.scope.run.redactor.add_environment(variables, self.secret_names)

    def learn_fields(self, body: str) -> None:
        run, files = self.scope.run, self.scope.suite.suite.all_files()
        for name, value in credentials_in_json(body, run.secret_names, is_error=False):
            # What the corpus spells out is test data, and a failure should show it.
            is_declared, spelt = name in run.secret_names, value.encode(errors="replace")
            if is_declared or not any(spelt in file.content for file in files):
                run.redactor.add(name, value, in_part=is_declared)

    def redact(self, text: str) -> str:
        return self.scope.run.redactor.hide(text)

    def fail(self, message: str, hint: str = "") -> None:
        self.scope.suite.error("late-failure", message, self.case.info.span, hint)

    def refresh(self) -> None:
        """Give the services that it uses their values of this moment."""
        for name, value in of_services(self.case, self.scope).items():
            self._see(name, value)

    def _see(self, name: str, value: Binding) -> None:
        self.context = self.context._replace(bindings={**self.context.bindings, name: value})

    def fill(self, template: Template) -> Filled:
        return fill(template, self.context)

    def limits(self, seconds: float | None) -> Limits:
        """The limits of a command. One with lasting effects gets time to save its state."""
        case, run = self.case, self.scope.run
        limits = self.scope.limits(seconds)
        if case.has_lasting_effects:
            patience = Patience(run.control.abandon, self._tell_of_wait, case.text.command)
            limits = limits._replace(patience=patience)
        return limits._replace(on_start=self._tell_of_start) if run.options.journal else limits

    def _tell_of_wait(self, left: float) -> None:
        self.scope.run.emit(Stopping(self.case.info.label, left))

    def _tell_of_start(self, pid: int) -> None:
        self.scope.run.emit(CommandStarted(self.case.info, mark(pid)))

    def pacing(
        self, what: str, seconds: float, *, longest: float = 1.0, every: float | None = None
    ) -> Pacing:
        def tell(left: float) -> None:
            self.scope.run.emit(Waiting(self.case.info, what, left))

        return Pacing(self.scope.alarm, self.scope.must_stop, tell, seconds, every, longest)

    def try_condition(self, condition: Template, seconds: float | None) -> Observation:
        seen = run_condition(self, condition, self.limits(seconds))
        if seen.cut_short is Cause.INTERRUPT:
            raise NotRun(Status.INTERRUPTED, Reason.STOPPED, "interrupted")
        return seen

    def on_behalf_of(self, other: Task) -> Task:
        return CaseScope(
            self.case._replace(info=other.case.info), self.context, cast(CaseScope, other).scope
        )

    def adopt(self, service: Service) -> None:
        self.scope.services.own.append(service)
        self.scope.suite.logs += filter(None, [service.log])

    def namesakes(self, name: str) -> list[Service]:
        return self.scope.services.named(name)

    def take_port(self) -> int:
        return self.scope.run.ports.take()

    def log_path(self, name: str) -> str:
        return self.scope.suite.services.log_path(self.scope.suite.scratch, name)

    def announce(self, service: Service, pid: int | None) -> None:
        starter = cast(CaseScope, service.starter)
        if pid:
            self.scope.run.emit(
                ServiceStarted(starter.scope.suite.suite.name, service.name, mark(pid))
            )
        value = ServiceValue(service.value(), Kind.JSON_OBJECT)
        starter.scope.bind(service.name, value, starter.case)
        if self.scope is not starter.scope:
            self.scope.bind(service.name, value, self.case)
        self._see(service.name, value)
