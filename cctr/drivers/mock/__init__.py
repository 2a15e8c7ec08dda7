"""The driver of mocks: servers whose command is a list of replies."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from cctr.directives.families.contracts import MOCK
from cctr.drivers.mock.received import KEPT_BYTES, KEPT_REQUESTS, Received
from cctr.drivers.mock.script import Line, ReplyScript
from cctr.drivers.mock.server import IncomingRequest, Response, Server
from cctr.drivers.protocol import Service, Task
from cctr.model.limits import show_size
from cctr.model.observation import Exchange, Observation, Refused
from cctr.model.plan import Role
from cctr.model.source import Span
from cctr.process.child import Limits
from cctr.syntax.credentials import credentials_in


def observe(task: Task, limits: Limits) -> Observation:
    case, name = task.case, task.case.settings[MOCK]
    script = ReplyScript(
        [
            Line(reply, Span(case.info.file, case.text.command_line + reply.line), task.fill)
            for reply in case.parsed
        ]
    )
    mock = next((other for other in reversed(task.namesakes(name)) if _lives(other, task)), None)
    if not isinstance(mock, Mock):
        if mock and mock.is_running:
            raise Refused(f"a service '{name}' is running already; stop it with %stop")
        task.adopt(mock := Mock(name, task))
    mock.follow(script)
    return mock.start(task)


def _lives(service: Service, task: Task) -> bool:
    """Whether a service still has its address. A stopped one does until its file or suite ends."""
    starter = service.starter
    return service.is_running or bool(
        starter and (starter.file is task.file or starter.case.info.role is Role.SETUP)
    )


# The first fails the run. More than these would bury it.
_COMPLAINTS = 20
_UNMATCHED = Response(501, (("Content-Type", "text/plain"),), b"no line of the mock matches\n")


class Mock:
    """A `%mock` and its requests. `breaches` says how an exchange breaks its description."""

    log = ""

    def __init__(self, name: str, starter: Task) -> None:
        self.name = name
        self.starter = starter
        self.script = ReplyScript([])
        self.breaches: Callable[[Exchange], Iterable[str]] | None = None
        self._port = starter.take_port()
        self._server: Server | None = None
        self._received = Received()
        self._lock = threading.RLock()
        self._complaints: dict[tuple[str, str], None] = {}
        self._told = 0

    @property
    def is_running(self) -> bool:
        return self._server is not None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    def follow(self, script: ReplyScript) -> None:
        with self._lock:
            self.script, self.breaches = script, None
            self._received.clear()

    @contextmanager
    def lent(self, since: int) -> Iterator[None]:
        with self._lock:
            script, breaches, whole = self.script, self.breaches, self._received
            self._received = whole.before(since)
        try:
            yield
        finally:
            with self._lock:
                if not whole.add_from(self._received, since):
                    self._complain_of_room()
                self.script, self.breaches, self._received = script, breaches, whole

    def start(self, task: Task) -> Observation:
        if not self._server:
            self._server = Server(self._port, self._answer, self._complain)
        task.announce(self, None)
        return Observation()

    def stop(self, first: int = 0) -> None:
        server, self._server = self._server, None
        if server:
            server.close()

    def value(self) -> str:
        with self._lock:
            return f'{{"url": "{self.url}", "requests": {self._received.as_json()}}}'

    def fault(self) -> None:
        return None

    def complaints(self) -> list[tuple[str, str]]:
        with self._lock:
            told, self._told = self._told, len(self._complaints)
            return list(self._complaints)[told:]

    def log_size(self) -> int:
        return self._received.count

    def logged(self, since: int | None = None) -> str:
        with self._lock:
            return self._received.shown(since or 0)

    def _complain(self, what: str, hint: str = "") -> None:
        with self._lock:
            if len(self._complaints) < _COMPLAINTS:
                self._complaints[f"the mock '{self.name}' {what}", hint] = None

    def _complain_of_room(self) -> None:
        self._complain(
            f"got more than it keeps: {KEPT_REQUESTS:,} requests, {show_size(KEPT_BYTES)}",
            f"a later '%mock {self.name}' empties its list",
        )

    def _answer(self, request: IncomingRequest) -> Response:
        for name, value in credentials_in(request.message.headers.items()):
            self.starter.hide(name, value)
        self.starter.learn_fields((request.message.body or b"").decode(errors="backslashreplace"))
        with self._lock:
            response = self._reply_to(request)
            if not self._received.add(request, response.status):
                self._complain_of_room()
        return response

    def _reply_to(self, request: IncomingRequest) -> Response:
        subject = f"{request.method} {request.target}"
        match = self.script.take_turn(request)
        if not match:
            near = self.script.nearest(request)
            hint = (
                f"the nearest is {near.label}, at {near.span.path}:{near.span.line}" if near else ""
            )
            self._complain(f"got {subject}, which no line matches", hint)
            return _UNMATCHED
        try:
            response = match.line.response(match.captured)
        except Refused as refused:
            self._complain(f"could not answer {subject}: {refused}")
            return Response(500)
        exchange = response.to(request)
        if self.breaches and (breaches := "\n".join(self.breaches(exchange))):
            self._complain(f"got {subject}, and that exchange breaks its description", breaches)
        return response
