"""What a case inherits from all that stands before it."""

from collections.abc import Iterator

from cctr.model.document import Directive
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Invalid, parse_error
from cctr.plan.settings import apply, names_in
from cctr.syntax.directives import REGISTRY, Reach

# Their arguments are shell, in which a name that nothing defines is no reference.
_SCRIPTS = ("skip", "abort")


class Scope:
    """The names of all `outer` scopes, and the services and directives of the first."""

    def __init__(self, *outer: "Scope") -> None:
        self.names: set[str] = set().union(*(scope.names for scope in outer))
        self.ports: set[str] = set().union(*(scope.ports for scope in outer))
        self.services: set[str] = set(outer[0].services if outer else ())
        self.directives: tuple[Directive, ...] = outer[0].for_suite() if outer else ()
        # The directives with references that have governed a case, in any scope of the suite.
        self.applied: set[Directive] = outer[0].applied if outer else set()

    def for_suite(self) -> tuple[Directive, ...]:
        return tuple(
            item for item in self.directives if REGISTRY[item.name].reach is not Reach.FILE
        )

    def governing(self, known: set[str]) -> tuple[Directive, ...]:
        """An inherited directive governs the cases that can see the names it refers to."""
        found = tuple(
            directive
            for directive in self.directives
            if directive.name in _SCRIPTS or known.issuperset(names_in(directive))
        )
        self.applied.update(found)
        return found

    def unapplied(self) -> list[Directive]:
        return [item for item in self.directives if item not in self.applied and names_in(item)]

    def errors(self, names: set[str]) -> Iterator[Diagnostic]:
        """For the directives that govern nothing. `names` are all that the suite defines."""
        for directive in self.unapplied():
            try:
                apply(Settings(), directive, names, {})
            except Invalid as invalid:
                yield invalid.at(directive.start)
            else:
                yield parse_error("no case comes after the one that defines this", directive.start)
