"""Start a suite's services, wait until they are ready, and stop them."""

import json
import os
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from cctr.check.references import fill
from cctr.drivers.output import skip_reason
from cctr.drivers.script import Command
from cctr.drivers.service import Service
from cctr.engine.evidence import BRIEF, excerpt
from cctr.engine.observe import finder, http_driver
from cctr.engine.pacing import Pacing
from cctr.engine.prepare import Prepared
from cctr.engine.state import FileState, SuiteState
from cctr.model.document import Kind
from cctr.model.events import ServiceStarted
from cctr.model.observation import Cause, Observation, Refused, plain
from cctr.model.plan import Binding, CaseInfo
from cctr.model.settings import Ready, ServiceAction
from cctr.model.source import Invalid
from cctr.model.units import show_duration
from cctr.process.child import Limits
from cctr.process.groups import mark
from cctr.process.machine import is_listening
from cctr.syntax.arguments import tcp_address

# Without `%ready`, a service that is still there after this long counts as started.
_SETTLING_SECONDS = 0.2
# A service that the last command brought down may take this long to be gone.
_DYING_SECONDS = 0.1

# Given the seconds that it may take, says why the service is not ready, or nothing if it is.
Probe = Callable[[float], str]


class Running(NamedTuple):
    """A service, with the case that started it."""

    service: Service
    starter: Prepared


def start_service(prepared: Prepared, command: Command, limits: Limits) -> Observation:
    case, _, file = prepared
    name, suite = str(case.settings.service), file.suite
    namesakes = [other for other in suite.services if other.service.name == name]
    for service, starter in namesakes:
        if starter is prepared:
            # An earlier attempt of this very case started it.
            service.stop()
        elif service.process:
            raise Refused(f"a service '{name}' is running already; stop it with %stop")
    log = f"{name}-{len(namesakes) + 1}.log" if namesakes else f"{name}.log"
    service = Service(name, command, os.path.join(suite.scratch, log), limits.max_output)
    running = Running(service, prepared)
    suite.services.append(running)
    observation = _launch(running, file, case.info, case.settings.timeout)
    if limits.on_output and observation.output:
        limits.on_output(0, observation.output.encode())
    return observation


def act(action: ServiceAction, prepared: Prepared) -> Observation | None:
    """Carry out a `%restart` or `%stop`. The result is what went wrong, if anything did."""
    case, _, file = prepared
    _report_last_deaths(file.suite)
    running = next(
        (r for r in reversed(file.suite.services) if r.service.name == action.service), None
    )
    if running is None:
        raise Refused(f"the service '{action.service}' is not one that this run started")
    running.service.stop(signal.Signals[action.signal])
    if not action.restart:
        return None
    observation = _launch(running, file, case.info, case.settings.timeout)
    return observation if observation.cut_short else None


def _launch(
    running: Running, file: FileState, case: CaseInfo, timeout: float | None
) -> Observation:
    service, starter = running
    pid = service.start()
    file.run.emit(ServiceStarted(case.suite, service.name, mark(pid)))
    about = Binding(json.dumps({"pid": pid, "log": service.log}), Kind.JSON_OBJECT)
    for scope in {file, starter.file}:
        scope.bind(service.name, about)
    context = starter.context._replace(bindings={**starter.context.bindings, service.name: about})
    cause: Cause | None = Cause.ERROR
    try:
        cause, problem = _await_ready(service, Prepared(starter.case, context, file), case, timeout)
    finally:
        status = service.status()
        if cause:
            service.stop()
    output = service.logged(service.log_start)
    guard = skip_reason(output) if cause and status and status > 0 else None
    return Observation(output, None, cause, problem, guard)


def _await_ready(
    service: Service, prepared: Prepared, case: CaseInfo, timeout: float | None
) -> tuple[Cause | None, str]:
    file, ready = prepared.file, prepared.case.settings.ready
    subject = f"the service '{service.name}'"
    if ready is None:
        file.alarm.sleep(_SETTLING_SECONDS)
        ready = Ready("nothing", (), _SETTLING_SECONDS)
    seconds = min(ready.seconds, file.limits(timeout).seconds)
    probe = _probe(ready, service, prepared)
    obstacle = ""
    with Pacing(file, case, f"{subject} to be ready", seconds, longest=0.2) as pacing:
        while True:
            latest = probe(max(pacing.left(), 0.05))
            # The try that the deadline cut short says less than the one before it.
            obstacle = latest if pacing.left() > 0 else obstacle or latest
            if death := service.death():
                return Cause.ERROR, f"{subject} {death} before it was ready"
            if not latest:
                return None, ""
            if not pacing.pause():
                break
    if file.must_stop():
        return Cause.INTERRUPT, "interrupted"
    return Cause.TIMEOUT, f"{subject} was not ready within {show_duration(seconds)}: {obstacle}"


def _probe(ready: Ready, service: Service, prepared: Prepared) -> Probe:
    target = fill(ready.target, prepared.context)
    if ready.how == "url":
        return _url_probe(ready, prepared)
    if ready.how == "tcp":
        try:
            host, port = tcp_address(plain(target))
        except Invalid as invalid:
            raise Refused(f"%ready tcp: {invalid.message}") from None
        return lambda left: (
            "" if is_listening(host, port, min(left, 1)) else f"nothing listens on {host}:{port}"
        )
    if ready.how == "log":
        find = finder(ready.target, True, prepared)
        return lambda _: (
            f"its log lacks /{plain(target)}/"
            if find(service.logged(service.log_start)) is None
            else ""
        )
    if ready.how == "if":
        return lambda left: (
            ""
            if prepared.try_condition(ready.target, left).exit_status == 0
            else "the command after 'if:' fails"
        )
    return lambda _: ""


def _url_probe(ready: Ready, prepared: Prepared) -> Probe:
    from cctr.drivers.http_request import Message, url_of

    message = Message("GET", url_of(fill(ready.target, prepared.context)), [], b"")
    file = prepared.file

    def probe(seconds: float) -> str:
        limits = file.limits(seconds)
        seen = http_driver(file.suite).send(message, prepared.context.environment, limits)
        if seen.response is None:
            return seen.problem
        return (
            ""
            if 200 <= seen.response.status < 300
            else f"{message.url} answers {seen.response.status}"
        )

    return probe


def report_deaths(suite: SuiteState) -> None:
    for service, starter in suite.services:
        if death := service.death():
            service.stop()
            log = excerpt(suite.run.redactor, service.logged(service.log_start), BRIEF, is_cut=True)
            message = f"the service '{service.name}' {death}"
            hint = f"its log:\n{log}" if log else "its log is empty"
            suite.run.error("service", message, starter.case.info.span, suite.suite.name, hint)


def _report_last_deaths(suite: SuiteState) -> None:
    """Once a service has been told to stop, nobody can tell that it was dying anyway."""
    time.sleep(_DYING_SECONDS)
    report_deaths(suite)


def stop_services(suite: SuiteState, owner: FileState | None = None) -> None:
    """Stop those that one file started, or all, the newest first."""
    owned = [service for service, starter in suite.services if owner in (None, starter.file)]
    if any(service.process for service in owned):
        _report_last_deaths(suite)
    for service in reversed(owned):
        service.stop()
