"""The signs by which a service is known to be ready.

A shorter `%timeout` or `--timeout` also cuts the wait of `within` short.
"""

from collections.abc import Callable

from cctr.directives.services import READY, Ready, tcp_address
from cctr.drivers.protocol import Service, Task
from cctr.drivers.search import finder
from cctr.model.observation import Filled, Refused, plain
from cctr.model.source import Invalid
from cctr.process.machine import is_listening

# Given the seconds that it may take, says why the service is not ready, or nothing if it is.
Probe = Callable[[float], str]
_EARLY_SECONDS = 5.0


def answers_already(task: Task) -> str:
    """Why the service cannot start, if some other server would answer in its place."""
    ready = task.case.settings[READY]
    if not ready or ready.how not in ("url", "tcp"):
        return ""
    target = task.fill(ready.target)
    if _network_probe(ready.how, target, task)(_EARLY_SECONDS):
        return ""
    place = f"port {plain(target)}" if ready.how == "tcp" else plain(target)
    return f"{place} answers before the service has started; stop that server, or use %port"


def _network_probe(how: str, target: Filled, task: Task) -> Probe:
    if how == "url":
        return lambda left: _ask(target, task, left)
    try:
        host, port = tcp_address(plain(target))
    except Invalid as invalid:
        raise Refused(f"%ready tcp: {invalid.message}") from None
    return lambda left: (
        "" if is_listening(host, port, min(left, 1)) else f"nothing listens on {host}:{port}"
    )


def probe_of(ready: Ready, service: Service, task: Task) -> Probe:
    target = task.fill(ready.target)
    if ready.how in ("url", "tcp"):
        return _network_probe(ready.how, target, task)
    if ready.how == "log":
        find = finder(target, is_regex=True)
        return lambda _: f"its log lacks /{plain(target)}/" * (find(service.logged()) is None)
    return lambda left: (
        "the command after 'if:' fails" * (task.try_condition(ready.target, left).exit_status != 0)
    )


def _ask(url: Filled, task: Task, seconds: float) -> str:
    from cctr.drivers.http import get

    seen = get(url, task, task.limits(seconds))
    if not seen.head:
        return seen.problem
    return "" if seen.is_success else f"{plain(url)} answers {seen.head}"
