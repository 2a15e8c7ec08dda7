"""What the engine and a driver promise each other."""

from collections.abc import Mapping
from typing import Protocol

from cctr.model.document import Template
from cctr.model.observation import Filled, Observation
from cctr.model.plan import Case
from cctr.process.child import Limits
from cctr.process.groups import Leftovers
from cctr.process.lifetime import Lifetime
from cctr.process.pacing import Pacing


class Driver(Protocol):
    """A module of this package. It raises Refused if the case cannot be run as it is written."""

    def observe(self, task: "Task", limits: Limits) -> Observation: ...


class Task(Protocol):
    """A case that is ready to run, with all that its driver may use."""

    case: Case
    environment: Mapping[str, str]
    # The private directory that holds its work directory.
    scratch: str
    leftovers: Leftovers
    # The shell variables whose values the runner has to know.
    watched: tuple[str, ...]
    suite: Lifetime
    file: Lifetime

    def fill(self, template: Template) -> Filled: ...

    def limits(self, seconds: float | None) -> Limits: ...

    def pacing(self, what: str, seconds: float, *, longest: float) -> Pacing: ...

    def try_condition(self, condition: Template, seconds: float | None) -> Observation:
        """Run the command after an `if:`."""

    def on_behalf_of(self, other: "Task") -> "Task":
        """This case's settings and values, in the name and the time of another case."""

    def adopt(self, service: "Service") -> None:
        """Let the case's file, or for setup its suite, own a service that is about to start."""

    def namesakes(self, name: str) -> "list[Service]":
        """The services of this name that the suite has had, the newest last."""

    def announce(self, service: "Service", pid: int | None) -> None:
        """Give a service's name its value, and put its process into the event log."""


class Service(Protocol):
    """Something that a case leaves running. `log` is the file that it writes to, if any."""

    name: str
    log: str

    @property
    def starter(self) -> Task | None:
        """The case that started it, unless that was in a run that has been killed."""

    @property
    def is_running(self) -> bool: ...

    def start(self, task: Task, /) -> Observation:
        """Returns once it is ready. `task` is the case that starts or restarts it."""

    def stop(self, first: int = ...) -> None: ...

    def value(self) -> str:
        """The JSON object that its name stands for."""

    def fault(self) -> str | None:
        """How it has ended, if it did so without being stopped."""

    def log_size(self) -> int: ...

    def logged(self, since: int | None = None) -> str:
        """What it has logged since its log had that size, by default since it last started."""
