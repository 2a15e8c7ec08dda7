"""The driver of requests."""

from http.cookiejar import CookieJar

from cctr.drivers.http.client import Connections
from cctr.drivers.http.message import Message, build_message, url_of
from cctr.drivers.protocol import Task
from cctr.model.document import Request
from cctr.model.observation import Filled, Observation
from cctr.process.child import Limits


def observe(task: Task, limits: Limits) -> Observation:
    method, url, headers, body = task.case.parsed
    pairs = tuple((task.fill(name), task.fill(value)) for name, value in headers)
    message = build_message(Request(task.fill(method), task.fill(url), pairs, task.fill(body)))
    return _send(message, task, limits)


def get(url: Filled, task: Task, limits: Limits) -> Observation:
    return _send(Message("GET", url_of(url), [], b""), task, limits)


def _send(message: Message, task: Task, limits: Limits) -> Observation:
    connections = task.suite.resource(Connections, Connections, Connections.close)
    task.file.resource(CookieJar, lambda: connections.cookies, CookieJar.clear)
    return connections.send(message, task.environment, limits)
