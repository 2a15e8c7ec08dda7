"""Refuse a `%let` that takes a name which its own header has already given a value."""

from collections.abc import Iterable, Iterator

from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import names_defined
from cctr.directives.scopes import LET
from cctr.model.document import Directive
from cctr.model.source import Diagnostic, parse_error


def bound_twice(
    directives: tuple[Directive, ...], columns: Iterable[str] = ()
) -> Iterator[Diagnostic]:
    if not any(directive.name == LET.name for directive in directives):
        return
    taken = dict.fromkeys(columns, "a column of the table")
    for directive in (directive for directive in directives if directive.name in REGISTRY):
        for name in sorted(names_defined((directive,), constant=True)):
            if name in taken:
                message = f"'{name}' is {taken[name]}, and cannot get a new value"
                yield parse_error(message, directive.start, "choose another name")
            taken.setdefault(name, f"defined on line {directive.span.line}")
