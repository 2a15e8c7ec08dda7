"""The driver of mocks: servers whose command is a list of replies."""

from cctr.directives.contracts import MOCK
from cctr.drivers.mock.script import Line, Script
from cctr.drivers.mock.service import Mock
from cctr.drivers.protocol import Service, Task
from cctr.model.observation import Observation, Refused
from cctr.model.plan import Role
from cctr.model.source import Span
from cctr.process.child import Limits


def observe(task: Task, limits: Limits) -> Observation:
    case, name = task.case, task.case.settings[MOCK]
    script = Script(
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
