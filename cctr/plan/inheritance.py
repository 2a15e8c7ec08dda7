"""What a case inherits from all that stands before it, and what independence forbids it.

Teardown still sees the captures of independent cases, as if all had run in order. Setup and
teardown do not inherit `%independent`, but a case of theirs may have its own.
"""

from collections.abc import Container, Iterator, Set

from cctr.directives.entry import Header, Reach, Values
from cctr.directives.families.scopes import CASES, INDEPENDENT
from cctr.directives.families.services import ORDERS
from cctr.directives.families.tables import FOR
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import (
    expressions_in,
    names_defined,
    names_in,
    resolve,
)
from cctr.model.document import Constraint, Directive
from cctr.model.plan import Case, Role
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, parse_error
from cctr.model.spelling import undefined_name
from cctr.syntax.expression import TYPE_NAMES


class Scope:
    """The names, services and directives that a case can see at one point of a suite.

    It begins with the names of all `outer` scopes, and the services and directives of the first.
    """

    def __init__(self, *outer: "Scope") -> None:
        self.names: set[str] = set().union(*(scope.names for scope in outer))
        self.constants: frozenset[str] = frozenset().union(*(scope.constants for scope in outer))
        self.services: frozenset[str] = outer[0].services if outer else frozenset()
        self.directives: tuple[Directive, ...] = outer[0].for_suite() if outer else ()
        # The names that an independent case has captured, each with its place.
        self.private: dict[str, str] = dict(outer[0].private) if outer else {}
        # The directives with references that have governed a case, in any scope of the suite.
        self.applied: set[Directive] = outer[0].applied if outer else set()

    def state(self) -> object:
        """A copy of all that a file which begins in this scope can depend on."""
        names = frozenset(self.names)
        return names, self.constants, self.services, self.directives, dict(self.private)

    def for_suite(self) -> tuple[Directive, ...]:
        """The directives that a scope below this one inherits."""
        return tuple(
            item
            for item in self.directives
            if REGISTRY[item.name].reach not in (Reach.FILE, Reach.SETUP)
        )

    def define_constants(self, directives: tuple[Directive, ...]) -> frozenset[str]:
        names = frozenset(names_defined(directives, constant=True))
        self.constants |= names
        self.names |= names
        return names

    def define(self, case: Case, services: Set[str]) -> None:
        self.names |= case.defines
        self.services |= services
        for name in case.defines:
            if case.info.independent:
                self.private[name] = f"{case.info.file}:{case.text.line}"
            elif name not in case.extends:
                self.private.pop(name, None)

    def governing(self, known: Set[str]) -> tuple[Directive, ...]:
        """The inherited directives that govern a case, which are those whose names it knows."""
        found = tuple(
            directive
            for directive in self.directives
            if REGISTRY[directive.name].values is Values.SCRIPT
            or all(name in known for name in names_in(directive))
        )
        self.applied.update(found)
        return found

    def unapplied(self) -> list[Directive]:
        """The directives with references that have governed no case so far."""
        return [item for item in self.directives if item not in self.applied and names_in(item)]

    def errors(self, names: set[str]) -> Iterator[Diagnostic]:
        """Errors for the directives that govern nothing. `names` are all that the suite defines."""
        for directive in self.unapplied():
            header = Header((), (directive,), None, Role.TEST, False, frozenset(), self.services)
            yield from resolve(header, names, lambda _: None).errors or [
                parse_error(
                    "no case comes after the one that defines this",
                    directive.start,
                    code="governs-nothing",
                )
            ]


def needed_by_step(header: Header, command: str) -> Header:
    """The header without the inherited directives that a step of teardown can do without."""
    inherited = header.inherited
    needed = (
        each for each in inherited if REGISTRY[each.name].is_needed_by(each.arguments, command)
    )
    return header._replace(inherited=tuple(needed))


def undefined_in_lets(
    directives: tuple[Directive, ...], known: Set[str], row: Container[str] = ()
) -> Iterator[Diagnostic]:
    """Errors for names that a `%let` or `%for` reads, and that nothing above it defines."""
    above: set[str] = set()
    for directive in directives:
        for let in expressions_in(directive):
            for name, offset in let.names:
                if not (name in known or name in row or name in above or name in TYPE_NAMES):
                    hint = (
                        f"a %{directive.name} is worked out before the first case of its scope runs"
                    )
                    found = undefined_name(name, {*known, *above}, offset, hint)
                    yield found.at(let.span, let.text)
            above.add(let.binds)
        above |= names_defined((directive,), constant=True)


def loops_in(directives: tuple[Directive, ...]) -> list[Constraint]:
    """The `%for` of a header, if it has one that parses and that gives its item a name."""
    loops = (loop for directive in FOR.among(directives) for loop in expressions_in(directive))
    return [loop for loop in loops if loop.binds != "_"]


def item_name_taken(loop: Constraint, taken: Set[str]) -> Iterator[Diagnostic]:
    """An error if the item is called like a value that its case has, or that its array needs."""
    if loop.binds in taken or loop.binds in dict(loop.names):
        message = f"'{loop.binds}' has another value in this case"
        span = loop.span.part(loop.text, 0, len(loop.binds))
        yield parse_error(message, span, "choose another name for the item", code="bound-twice")


def is_independent_case(settings: Settings) -> bool:
    return CASES in settings[INDEPENDENT]


def is_independent_file(top: Settings, role: Role) -> bool:
    """Whether a file needs nothing from other files, as when all its cases are independent."""
    return role is Role.TEST and bool(top[INDEPENDENT])


def private_names_in(case: Case, scope: Scope) -> Iterator[Diagnostic]:
    """Errors for the names that a case uses, and that an independent case has captured."""
    for name in (
        sorted(scope.private.keys() & case.uses) if case.info.role is not Role.TEARDOWN else ()
    ):
        message = f"'{name}' belongs to the independent case at {scope.private[name]}"
        hint = "only that case, its %defer and teardown can use what it captures"
        yield parse_error(message, case.info.span, hint, code="private-name")


def shared_services_in(case: Case, shared: Set[str], starts: Set[str]) -> Iterator[Diagnostic]:
    """Errors for a case of an independent file that disturbs a `shared` service of setup."""
    for name in sorted(shared & {*starts, *(order.service for order in case.settings[ORDERS])}):
        message = f"an independent file cannot restart, replace or stop '{name}', which others use"
        yield parse_error(
            message,
            case.info.span,
            "start a service of the file's own instead",
            code="shared-service",
        )
