"""The interfaces between the engine and the drivers."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from cctr.model.document import Template
from cctr.model.observation import Filled, Observation
from cctr.model.plan import Case
from cctr.process.child import Limits
from cctr.process.control import Pacing
from cctr.process.lifetime import Lifetime
from cctr.process.stopping import Leftovers


class Driver(Protocol):
    """A module that runs one kind of case. It raises Refused if the case cannot run as written."""

    def observe(self, task: "Task", limits: Limits) -> Observation: ...


class Task(Protocol):
    """A case that is ready to run, with all that its driver may use."""

    case: Case
    environment: Mapping[str, str]
    # The private directory that holds its work directory.
    scratch: str
    leftovers: Leftovers
    # The names that `%secret` declares in the suite.
    secret_names: tuple[str, ...]
    run: Lifetime
    suite: Lifetime
    file: Lifetime
    # The case's own lifetime if it is independent, and else the file's.
    own: Lifetime

    def accepts(self, observation: Observation) -> bool:
        """Whether the case would pass on this."""

    def hide(self, name: str, value: str) -> None:
        """Make a value secret for the rest of the run."""

    def learn(self, variables: Mapping[str, str]) -> None:
        """Hide those of these variables that are declared secret, or sound so."""

    def learn_fields(self, body: str) -> None:
        """Hide the fields of a JSON text that any suite declares secret, or that sound so."""

    def redact(self, text: str) -> str: ...

    def fail(self, message: str, hint: str = "") -> None:
        """Report an error of the run at this case's place, even after the case's verdict."""

    def fill(self, template: Template) -> Filled: ...

    def limits(self, seconds: float | None) -> Limits: ...

    def pacing(self, what: str, seconds: float, *, longest: float) -> Pacing: ...

    def try_condition(self, condition: Template, seconds: float | None) -> Observation:
        """Run the command after an `if:`."""

    def on_behalf_of(self, other: "Task") -> "Task":
        """A task with this case's settings and values, but another case's name and scope."""

    def adopt(self, service: "Service") -> None:
        """Let the case's file, or for setup its suite, own a service that is about to start."""

    def namesakes(self, name: str) -> "list[Service]":
        """The services of this name that the case can see, the newest last."""

    def take_port(self) -> int:
        """A free port that nothing else in the run gets."""

    def log_path(self, name: str) -> str:
        """A path for a service's log that no other has."""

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
        """Start it, and return once it is ready. `task` is the case that starts or restarts it."""

    def stop(self, first: int = ...) -> None: ...

    def value(self) -> str:
        """The JSON object that its name stands for."""

    def fault(self) -> str | None:
        """How it has ended, if it did so without being stopped."""

    def complaints(self) -> Iterable[tuple[str, str]]:
        """Its other errors that were not reported yet, each as a message and a hint."""

    def log_size(self) -> int: ...

    def logged(self, since: int | None = None) -> str:
        """What it has logged since its log had that size, by default since it last started."""


@runtime_checkable
class Recorder(Protocol):
    """A service that records its requests, which cases can check."""

    def lent(self, since: int) -> AbstractContextManager[None]:
        """Hide what came since its log had that size, and undo any new replies afterwards."""
