"""Directives for commands that keep running."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from cctr.directives.entry import (
    NAME,
    Arguments,
    Content,
    Entry,
    Header,
    Reach,
    Values,
    checks,
    one_of,
)
from cctr.model.document import Template
from cctr.model.limits import parse_duration
from cctr.model.settings import Action, Setting, Settings
from cctr.model.source import Invalid, Span
from cctr.model.spelling import unknown_word
from cctr.syntax.literals import REGEX

TITLE = "Services"
SERVING = Action("service", "%service", ends=False)

_SIGNALS = ("SIGTERM", "SIGKILL", "SIGINT", "SIGHUP", "SIGQUIT", "SIGABRT", "SIGUSR1", "SIGUSR2")
_READY_SECONDS = 60.0


class Port(NamedTuple):
    """A name that `%port` defines."""

    name: str
    span: Span


class Ready(NamedTuple):
    """A sign that a service is ready. `how` is one of url, tcp, log and if."""

    how: str
    target: Template
    seconds: float


class Order(NamedTuple):
    """A `%restart` or a `%stop`."""

    service: str
    restart: bool
    signal: str


def tcp_address(text: str) -> tuple[str, int]:
    """The host and the port of `HOST:PORT` or `PORT`."""
    host, _, port = text.rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        raise Invalid(f"'{text}' is not a port", code="bad-arguments")
    return host or "localhost", int(port)


def _ready(arguments: Arguments) -> Ready:
    probe, limit = arguments.read(r"(.+?)(?:\s+within\s+([0-9][\w. ]*))?").groups()
    seconds = parse_duration(limit) if limit else _READY_SECONDS
    found = arguments._replace(text=probe).read(
        rf"tcp\s+(?P<tcp>\S+)|log\s+(?P<log>{REGEX})|if:\s*(?P<if>\S.*)|(?P<url>(?:https?://|<<)\S+)"
    )
    how = found.lastgroup or ""
    if how == "log":
        return Ready(how, arguments.regex(found[how][1:-1]), seconds)
    if how == "tcp" and "<<" not in found[how]:
        tcp_address(found[how])
    return Ready(
        how, (arguments.script if how == "if" else arguments.template)(found[how]), seconds
    )


def _order(arguments: Arguments, restart: bool) -> tuple[Order, ...]:
    name, signal = arguments.read(rf"({NAME})(?:\s+(?:SIG)?(\w+))?").groups()
    signal = one_of(f"SIG{(signal or 'TERM').upper().removeprefix('SIG')}", _SIGNALS, "signal")
    return (Order(name, restart, signal),)


def _is_started(header: Header, settings: Settings, restart: bool) -> Iterator[Invalid]:
    for order in settings[ORDERS]:
        if order.restart is restart and order.service not in header.services:
            message = f"no earlier case starts a service '{order.service}'"
            yield unknown_word(message, order.service, header.services, code="unknown-service")


def _ordering(name: str, help: str) -> Entry[tuple[Order, ...]]:
    restart = name == "%restart"
    return Entry(
        (f"{name} NAME", f"{name} NAME SIGKILL"), help, partial(_order, restart=restart), (),
        reach=Reach.CASE, values=Values.CELL, adds=True, into=ORDERS,
        uses=lambda orders: (order.service for order in orders),
        check=partial(_is_started, restart=restart),
    )  # fmt: skip


# fmt: off
SERVICE = Entry[str](
    ("%service NAME",),
    "Leave the command running. The case passes when the service is ready.",
    lambda arguments: arguments.read(NAME)[0], "", reach=Reach.CASE, values=Values.NONE,
    makes=SERVING, applies=lambda action: action is SERVING, defines=lambda name: [name])
PORT = Entry[tuple[Port, ...]](
    ("%port NAME",),
    "Define a name for a free port that nothing else in the run gets.",
    lambda arguments: tuple(Port(name, arguments.span) for name in arguments.items(NAME)), (),
    values=Values.NONE, adds=True, defines=lambda ports: (port.name for port in ports),
    constant=True)
READY = Entry[Ready | None](
    ("%ready URL", "%ready tcp PORT", "%ready log /REGEX/", "%ready if: COMMAND",
     "%ready URL within 2m"),
    "How to tell that the service is ready. Each form takes `within`; the default is 60s.",
    _ready, None, reach=Reach.CASE, values=Values.DATA, content=Content.URL, needs=("service",),
    effect=checks)
ORDERS = Setting[tuple[Order, ...]](())
RESTART = _ordering(
    "%restart", "Before the command, stop the service, start it again and wait until it is ready.")
STOP = _ordering("%stop", "Before the command, stop the service.")
