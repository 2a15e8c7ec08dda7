"""Where each directive may stand."""

from collections.abc import Iterable

from cctr.directives.entry import Reach
from cctr.directives.hints import unknown_directive
from cctr.directives.output import OUTPUT
from cctr.directives.registry import REGISTRY
from cctr.model.document import Directive
from cctr.model.source import Diagnostic, Invalid


def placed(
    directives: Iterable[Directive], in_case: bool, errors: list[Diagnostic]
) -> tuple[Directive, ...]:
    """The directives of one header, or of one file's top, less those that cannot stand there."""
    sound = []
    seen: dict[str, Directive] = {}
    for directive in directives:
        try:
            _check_place(directive, in_case, seen.setdefault(directive.name, directive))
            sound.append(directive)
        except Invalid as invalid:
            errors.append(invalid.at(directive.span, directive.source))
    return tuple(sound)


def _check_place(directive: Directive, in_case: bool, first: Directive) -> None:
    name = f"%{directive.name}"
    entry = REGISTRY.get(directive.name)
    if entry is None:
        raise unknown_directive(directive.name)
    if entry.reach is Reach.CASE and not in_case:
        raise Invalid(
            f"'{name}' belongs in a case's header, below its name", code="directive-out-of-place"
        )
    if entry.reach is Reach.NO_CASE and in_case:
        raise Invalid(
            f"'{name}' belongs above the file's first case", code="directive-out-of-place"
        )
    if entry.reach is Reach.SETUP and in_case:
        raise Invalid(
            f"'{name}' belongs above the first case of a _setup.txt", code="directive-out-of-place"
        )
    if directive.rows and not entry.takes_rows:
        raise Invalid(
            f"a table belongs right below '%each', not below '{name}'", code="table-without-each"
        )
    if not entry.adds and (first.arguments, first.rows) != (directive.arguments, directive.rows):
        hint = f"the other is on line {first.span.line}"
        if entry is OUTPUT and "raw" in (first.arguments, directive.arguments):
            hint += f"\nwrite both on one line: {name} {first.arguments} {directive.arguments}"
        raise Invalid(f"'{name}' is given twice", hint=hint, code="repeated-directive")
