"""What a case inherits from all that stands before it."""

from collections.abc import Iterator, Set

from cctr.directives.entry import Header, Reach, Values
from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_in, resolve
from cctr.model.document import Directive
from cctr.model.plan import Role
from cctr.model.source import Diagnostic, parse_error


class Scope:
    """The names of all `outer` scopes, and the services and directives of the first."""

    def __init__(self, *outer: "Scope") -> None:
        self.names: set[str] = set().union(*(scope.names for scope in outer))
        self.constants: frozenset[str] = frozenset().union(*(scope.constants for scope in outer))
        self.services: frozenset[str] = outer[0].services if outer else frozenset()
        self.directives: tuple[Directive, ...] = outer[0].for_suite() if outer else ()
        # The directives with references that have governed a case, in any scope of the suite.
        self.applied: set[Directive] = outer[0].applied if outer else set()

    def for_suite(self) -> tuple[Directive, ...]:
        return tuple(
            item for item in self.directives if REGISTRY[item.name].reach is not Reach.FILE
        )

    def governing(self, known: Set[str]) -> tuple[Directive, ...]:
        """An inherited directive governs the cases that can see the names it refers to."""
        found = tuple(
            directive
            for directive in self.directives
            if REGISTRY[directive.name].values is Values.SCRIPT
            or all(name in known for name in names_in(directive))
        )
        self.applied.update(found)
        return found

    def unapplied(self) -> list[Directive]:
        return [item for item in self.directives if item not in self.applied and names_in(item)]

    def errors(self, names: set[str]) -> Iterator[Diagnostic]:
        """For the directives that govern nothing. `names` are all that the suite defines."""
        for directive in self.unapplied():
            header = Header((), (directive,), None, Role.TEST, False, frozenset(), self.services)
            yield from resolve(header, names, lambda _: None).errors or [
                parse_error("no case comes after the one that defines this", directive.start)
            ]
