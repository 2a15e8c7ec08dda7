"""Directives about what is shared, what is independent, and what is owed."""

from collections.abc import Iterator
from typing import NamedTuple

from cctr.directives.entry import (
    Arguments,
    Content,
    Entry,
    Header,
    Reach,
    Values,
    checks,
    flag,
    one_of,
)
from cctr.directives.families.choosing import REQUIRE
from cctr.directives.families.http import REQUEST
from cctr.directives.families.services import ORDERS
from cctr.directives.families.shells import COMMAND, ONE_SHELL
from cctr.model.document import Constraint
from cctr.model.plan import Role
from cctr.model.settings import Action, Settings
from cctr.model.source import Invalid, Span
from cctr.syntax.expression import parse_let
from cctr.syntax.request import begins_with_method, split_one_line

TITLE = "Scopes"
FILES, CASES = "files", "cases"


class Deferred(NamedTuple):
    """The command or request of a `%defer`, as it is written and as the command of a case."""

    command: str
    start: Span
    action: Action
    text: str


def _stands_in_setup(header: Header, _: Settings) -> Iterator[Invalid]:
    if header.role is not Role.SETUP:
        yield Invalid(
            "'%shared' belongs above the first case of a _setup.txt", code="directive-out-of-place"
        )


def _independence(arguments: Arguments) -> tuple[str, ...]:
    return (one_of(arguments.read(r"\w+")[0], (FILES, CASES), "such unit as"),)


def _can_stand_alone(header: Header, settings: Settings) -> Iterator[Invalid]:
    if any(own.name == INDEPENDENT.name and own.arguments.lower() == FILES for own in header.own):
        yield Invalid(
            "'%independent files' belongs above the file's first case",
            code="directive-out-of-place",
        )
    if header.action is None or CASES not in settings[INDEPENDENT]:
        return
    ties = {
        "%require": settings[REQUIRE],
        "%one-shell": settings[ONE_SHELL],
        header.action.directive: not header.action.ends,
        **{"%restart" if order.restart else "%stop": True for order in settings[ORDERS]},
    }
    for name in filter(ties.get, ties):
        hint = "it ties the case to others; '%independent files' allows it"
        yield Invalid(
            f"'{name}' does not go with an independent case", hint=hint, code="directive-clash"
        )


def _let(arguments: Arguments) -> tuple[Constraint, ...]:
    let = parse_let(arguments.text, arguments.start)
    if let.key:
        raise Invalid("only a let under 'where' can add to an object", code="bad-let")
    return (let,)


def _deferred(arguments: Arguments) -> tuple[Deferred, ...]:
    command = arguments.read(".+")[0]
    if not begins_with_method(command):
        return (Deferred(command, arguments.start, COMMAND, command),)
    # Sent as a part of the URL, other text than a body would draw a 404, which counts as done.
    text = "\n\n".join(filter(None, split_one_line(command)))
    return (Deferred(command, arguments.start, REQUEST, text),)


# fmt: off
SHARED = Entry(
    ("%shared",),
    "Let this setup and its teardown serve every suite at or below their directory, once.",
    flag, False, reach=Reach.SETUP, values=Values.NONE, check=_stands_in_setup)
INDEPENDENT: Entry[tuple[str, ...]] = Entry(
    ("%independent files", "%independent cases"),
    "Each needs nothing from the others, so it gets a copy of the work directory and runs at once "
    "with its neighbours.",
    _independence, (), values=Values.NONE, adds=True, check=_can_stand_alone,
    is_inherited=lambda header: header.role is Role.TEST)
LET = Entry[tuple[Constraint, ...]](
    ("%let NAME = EXPRESSION",),
    "Give a name a value, once, as the case, row, file or suite begins.",
    _let, (), values=Values.NONE, adds=True, constant=True, expressions=iter,
    defines=lambda lets: (let.binds for let in lets),
    uses=lambda lets: (name for let in lets for name, _ in let.names))
DEFER = Entry[tuple[Deferred, ...]](
    ("%defer COMMAND", "%defer DELETE URL"),
    "Clean up after the case or row when its file ends, whatever becomes of it.",
    _deferred, (), reach=Reach.CASE, values=Values.NONE, content=Content.COMMAND, adds=True,
    effect=checks)
