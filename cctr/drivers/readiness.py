"""The signs by which a service is known to be ready."""

from collections.abc import Callable

from cctr.directives.services import Ready, tcp_address
from cctr.drivers.protocol import Service, Task
from cctr.drivers.search import finder
from cctr.model.observation import Filled, Refused, plain
from cctr.model.source import Invalid
from cctr.process.machine import is_listening

# Given the seconds that it may take, says why the service is not ready, or nothing if it is.
Probe = Callable[[float], str]


def probe_of(ready: Ready, service: Service, task: Task) -> Probe:
    target = task.fill(ready.target)
    if ready.how == "url":
        return lambda left: _ask(target, task, left)
    if ready.how == "tcp":
        try:
            host, port = tcp_address(plain(target))
        except Invalid as invalid:
            raise Refused(f"%ready tcp: {invalid.message}") from None
        return lambda left: (
            "" if is_listening(host, port, min(left, 1)) else f"nothing listens on {host}:{port}"
        )
    if ready.how == "log":
        find = finder(target, is_regex=True)
        return lambda _: f"its log lacks /{plain(target)}/" * (find(service.logged()) is None)
    return lambda left: (
        "the command after 'if:' fails" * (task.try_condition(ready.target, left).exit_status != 0)
    )


def _ask(url: Filled, task: Task, seconds: float) -> str:
    from cctr.drivers.http import get

    seen = get(url, task, task.limits(seconds))
    if seen.head is None:
        return seen.problem
    return "" if 200 <= seen.head < 300 else f"{plain(url)} answers {seen.head}"
