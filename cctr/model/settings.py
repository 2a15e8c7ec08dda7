"""What the directives that govern a case come to."""

from typing import NamedTuple

from cctr.model.document import Directive, Template
from cctr.model.source import Span


class Skip(NamedTuple):
    reason: Template
    condition: Template | None
    span: Span


class Wait(NamedTuple):
    seconds: float
    every: float | None


class Retry(NamedTuple):
    times: int
    only_on_timeout: bool


class Variable(NamedTuple):
    name: str
    value: Template


class Port(NamedTuple):
    name: str
    span: Span


class Ready(NamedTuple):
    """`how` is one of url, tcp, log and if."""

    how: str
    target: Template
    seconds: float


class ServiceAction(NamedTuple):
    service: str
    restart: bool
    signal: str
    span: Span


class Exchange(NamedTuple):
    """A prompt to wait for on a terminal, and what to type then."""

    prompt: Template
    is_regex: bool
    reply: Template


class Settings(NamedTuple):
    """`deferred` holds the directives whose arguments wait for the value of a reference."""

    skips: tuple[Skip, ...] = ()
    require: bool = False
    platforms: tuple[str, ...] = ()
    shell: str = "bash"
    exit: int | str | None = None
    silent: bool = False
    timeout: float | None = None
    xfail: str | None = None
    wait: Wait | None = None
    abort: Template | None = None
    retry: Retry | None = None
    needs: tuple[str, ...] = ()
    env: tuple[Variable, ...] = ()
    env_files: tuple[str, ...] = ()
    isolate: tuple[str, ...] | None = None
    sources: tuple[str, ...] = ()
    one_shell: bool = False
    secrets: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    service: str | None = None
    ports: tuple[Port, ...] = ()
    ready: Ready | None = None
    actions: tuple[ServiceAction, ...] = ()
    http: bool = False
    json: str | None = None
    pty: tuple[int, int] | None = None
    dialog: tuple[Exchange, ...] = ()
    deferred: tuple[Directive, ...] = ()
