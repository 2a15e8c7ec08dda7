"""Fold the directives that govern a case into its settings."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from cctr.model.document import Directive, Reference, Template
from cctr.model.observation import Refused
from cctr.model.plan import Bindings
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Invalid, likely_spelling
from cctr.syntax.arguments import Arguments
from cctr.syntax.directives import REGISTRY, Reach, Values
from cctr.syntax.placeholders import references, split_template


def misplaced(directives: Iterable[Directive], in_case: bool) -> dict[Directive, Diagnostic]:
    """The directives of one header, or of one file's top, that cannot stand there."""
    wrong = {}
    seen: dict[str, Directive] = {}
    for directive in directives:
        try:
            _check_place(directive, in_case, seen.setdefault(directive.name, directive))
        except Invalid as invalid:
            wrong[directive] = invalid.at(directive.span)
    return wrong


def _check_place(directive: Directive, in_case: bool, first: Directive) -> None:
    name = f"%{directive.name}"
    entry = REGISTRY.get(directive.name)
    if entry is None:
        hint = likely_spelling(name, (f"%{known}" for known in REGISTRY))
        raise Invalid(f"there is no directive '{name}'", hint=hint or "a comment begins with '#'")
    if entry.reach is Reach.CASE and not in_case:
        raise Invalid(f"'{name}' belongs in a case's header, below its name")
    if entry.reach is Reach.NO_CASE and in_case:
        raise Invalid(f"'{name}' belongs above the file's first case")
    if directive.rows and directive.name != "each":
        raise Invalid(f"a table belongs right below '%each', not below '{name}'")
    if not entry.adds and (first.arguments, first.rows) != (directive.arguments, directive.rows):
        raise Invalid(f"'{name}' is given twice", hint=f"the other is on line {first.span.line}")


def names_in(directive: Directive) -> list[str]:
    """The names, environment variables aside, that its arguments seem to refer to."""
    if "<<" not in directive.arguments:
        return []
    found = references(directive.arguments)
    return [name for reference in found for name in reference.names() if name[0] != "$"]


def require_defined(reference: Reference, known: Collection[str]) -> bool:
    for name in reference.names():
        if name[0] != "$" and name not in known:
            raise Invalid(f"nothing defines '{name}'", hint=likely_spelling(name, known))
    return True


def read_arguments(directive: Directive, known: Collection[str] = ()) -> Any:
    """The directive's value. `known` are the names that references may use."""
    entry = REGISTRY[directive.name]

    def template(text: str) -> Template:
        return split_template(text, lambda reference: require_defined(reference, known))

    def script(text: str) -> Template:
        return split_template(
            text, lambda found: found.name in known and require_defined(found, known)
        )

    try:
        return entry.parse(Arguments(directive.arguments, directive.span, template, script))
    except Invalid as invalid:
        problem = "does not take these arguments" if directive.arguments else "needs an argument"
        hint = invalid.hint or f"it reads: {'  or  '.join(entry.forms)}"
        raise Invalid(invalid.message or f"'%{directive.name}' {problem}", hint=hint) from None


def apply(
    settings: Settings, directive: Directive, known: Collection[str], row: Bindings
) -> Settings:
    """The settings with one more, nearer directive."""
    entry = REGISTRY[directive.name]
    if entry.values in (Values.CELL, Values.TEXT) and "<<" in directive.arguments:
        parts = split_template(directive.arguments, lambda found: require_defined(found, known))
        late = [p for p in parts if isinstance(p, Reference) and (p.steps or p.name not in row)]
        if late and entry.values is Values.CELL:
            raise Invalid(f"'%{directive.name}' cannot wait for the value of {late[0].source}")
        if late:
            return settings._replace(deferred=(*settings.deferred, directive))
        directive = _filled(directive, parts, lambda reference: row[reference.name].text or "")
    if any(earlier.name == directive.name for earlier in settings.deferred):
        # It is read again later, so that it still comes after the one that had to wait.
        read_arguments(directive, known)
        return settings._replace(deferred=(*settings.deferred, directive))
    return _with_value(settings, directive, known)


def settle(settings: Settings, value_of: Callable[[Reference], str]) -> Settings:
    """The settings with the directives that had to wait for a value."""
    for directive in settings.deferred:
        parts = split_template(directive.arguments, lambda _: True)
        try:
            settings = _with_value(settings, _filled(directive, parts, value_of), ())
        except Invalid as invalid:
            raise Refused(f"%{directive.name} {directive.arguments}: {invalid.message}") from None
    return settings._replace(deferred=())


def _filled(
    directive: Directive, parts: Template, value_of: Callable[[Reference], str]
) -> Directive:
    text = "".join(part if isinstance(part, str) else value_of(part) for part in parts)
    return directive._replace(arguments=text.strip())


def _with_value(settings: Settings, directive: Directive, known: Collection[str]) -> Settings:
    entry = REGISTRY[directive.name]
    if not entry.field:
        return settings
    value = read_arguments(directive, known)
    if entry.adds:
        value = getattr(settings, entry.field) + value
    return settings._replace(**{entry.field: value})
