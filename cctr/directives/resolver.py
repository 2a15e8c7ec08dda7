"""Turn the directives that govern a case into its settings, when it is planned and when it runs."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from cctr.directives.entry import Arguments, Header, Values
from cctr.directives.families.choosing import NEEDS
from cctr.directives.families.shells import COMMAND
from cctr.directives.registry import REGISTRY
from cctr.model.document import Constraint, Directive, Reference, Template
from cctr.model.observation import Refused
from cctr.model.settings import Action, Setting, Settings
from cctr.model.source import Diagnostic, Invalid, Span, parse_error
from cctr.model.spelling import undefined_name
from cctr.syntax.placeholders import references, split_template

# Gives the text of a reference, or None if it has none yet.
ValueOf = Callable[[Reference], str | None]
# The header of a case with a directive that waits for a value, and so is resolved again.
UNSETTLED = Setting[Header | None](None)
# The directives that govern a case, as they are written and the farthest first.
GOVERNING = Setting[tuple[Directive, ...]](())
# The modules that judge each attempt further.
EXAMINERS = Setting[tuple[str, ...]](())

_MAKERS = {name: entry for name, entry in REGISTRY.items() if entry.makes}


class Resolved(NamedTuple):
    """A header's settings, with the names that they need and each file that they name."""

    settings: Settings
    uses: frozenset[str]
    reads: list[tuple[str, Span]]
    errors: list[Diagnostic]


@lru_cache(maxsize=1024)
def _names_in(arguments: str) -> list[str]:
    found = references(arguments)
    return [name for reference in found for name in reference.names() if name[0] != "$"]


def names_in(directive: Directive) -> list[str]:
    """The names, environment variables aside, that its arguments seem to refer to."""
    return _names_in(directive.arguments)


def names_defined(directives: tuple[Directive, ...], constant: bool) -> set[str]:
    """The names that these directives define: the constants, or else the services."""
    names: set[str] = set()
    for directive in directives:
        entry = REGISTRY[directive.name]
        if entry.defines and entry.constant is constant:
            # Resolving them says what is wrong.
            with suppress(Invalid):
                names.update(entry.defines(read_arguments(directive)))
    return names


def expressions_in(directive: Directive) -> list[Constraint]:
    """The expressions among its arguments, or none if those do not parse."""
    entry = REGISTRY.get(directive.name)
    with suppress(Invalid):
        if entry and entry.expressions:
            return list(entry.expressions(read_arguments(directive)))
    return []


def require_defined(reference: Reference, known: Collection[str]) -> bool:
    """True, if all its names are known. Raises Invalid otherwise."""
    for name in reference.names():
        if name[0] != "$" and name not in known:
            raise undefined_name(name, known)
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
        return entry.read(
            Arguments(directive.arguments, directive.span, directive.start, template, script)
        )
    except Invalid as invalid:
        problem = "does not take these arguments" if directive.arguments else "needs an argument"
        invalid.hint = invalid.hint or f"it reads: {'  or  '.join(entry.forms)}"
        invalid.message = invalid.message or f"'%{directive.name}' {problem}"
        raise


def in_arguments(invalid: Invalid, directive: Directive) -> Diagnostic:
    """The diagnostic at its place in the arguments, or at the directive if it has none."""
    if directive.arguments:
        return invalid.at(directive.start, directive.arguments)
    return invalid.at(directive.span, directive.source)


def action_of(own: tuple[Directive, ...], inherited: tuple[Directive, ...], command: str) -> Action:
    """The kind of a case. Its own directives are asked before the inherited ones."""
    latest = {each.name: each.arguments for each in inherited + own if each.name in _MAKERS}
    for directives in (own, inherited) if latest else ():
        names = {directive.name for directive in directives}
        for name, entry in _MAKERS.items():
            if entry.makes and name in names and entry.claims(latest[name], command):
                return entry.makes
    return COMMAND


def resolve(header: Header, known: Collection[str], value_of: ValueOf) -> Resolved:
    """The settings that a header gives. `known` are all names that references may use."""
    settings, uses, reads, errors = Settings(), set[str](), [], list(_clashes(header))
    nearest = {}
    for index, directive in enumerate(header.inherited + header.own):
        entry = REGISTRY[directive.name]
        try:
            filled = _filled(directive, known, value_of)
            value = filled and read_arguments(filled, known)
        except Invalid as invalid:
            errors.append(in_arguments(invalid, directive))
            continue
        is_own = index >= len(header.inherited)
        if header.action and not (
            entry.applies(header.action) and (is_own or entry.is_inherited(header))
        ):
            continue
        settings[GOVERNING] += (directive,)
        uses.update(header.known.intersection(names_in(directive)))
        if filled is None:
            settings[UNSETTLED] = header
            continue
        nearest[entry] = directive
        settings[entry.setting] = settings[entry.setting] + value if entry.adds else value
        uses.update(name for name in entry.uses(value) if is_own and name in known)
        reads += [(path, directive.start) for path in entry.reads(value)]
    for entry, directive in nearest.items():
        for mistake in entry.check(header, settings):
            errors.append(mistake.at(directive.span, directive.source))
        for name in entry.variables(header, settings):
            settings[NEEDS] += (f"${name}",)
        if entry.examiner:
            settings[EXAMINERS] += (entry.examiner,)
    return Resolved(settings, frozenset(uses), reads, errors)


def settle(header: Header, value_of: ValueOf) -> Resolved:
    """Resolve a header again, now that its references have values. An error is a refusal."""
    resolved = resolve(header, header.known, value_of)
    for error in resolved.errors:
        for directive in header.inherited + header.own:
            if directive.span[:2] == error.span[:2]:
                raise Refused(f"%{directive.name} {directive.arguments}: {error.message}")
    return resolved


def _filled(directive: Directive, known: Collection[str], value_of: ValueOf) -> Directive | None:
    """The directive with values in its arguments, or None if it has to wait for one."""
    values = REGISTRY[directive.name].values
    if values not in (Values.CELL, Values.TEXT) or "<<" not in directive.arguments:
        return directive
    pieces = []
    for part in split_template(directive.arguments, lambda found: require_defined(found, known)):
        if isinstance(part, str):
            pieces.append(part)
        elif (text := value_of(part)) is not None:
            pieces.append(text)
        elif values is Values.CELL:
            raise Invalid(
                f"'%{directive.name}' cannot wait for the value of {part.source}",
                code="value-too-late",
            )
        else:
            return None
    return directive._replace(arguments="".join(pieces).strip())


def _clashes(header: Header) -> Iterator[Diagnostic]:
    """The errors for directives that lack another, or do not go with the case or each other."""
    own = {directive.name: directive for directive in header.own}
    present = own.keys() | {directive.name for directive in header.inherited}
    for name, directive in own.items():
        entry, action = REGISTRY[name], header.action
        if entry.needs and present.isdisjoint(entry.needs):
            needed = " or ".join(f"'%{other}'" for other in entry.needs)
            yield parse_error(f"'%{name}' needs {needed}", directive.span, code="missing-directive")
        elif action and not (entry.applies(action) or (entry.for_cleanup and "defer" in own)):
            kind = f"'{action.directive}'" if action.directive else "a shell command"
            makers = (e for e in REGISTRY.values() if e.makes and entry.applies(e.makes))
            wanted = "" if action.directive else " or ".join(f"'%{e.name}'" for e in makers)
            message, hint = f"'%{name}' does not go with {kind}", wanted and f"it needs {wanted}"
            yield parse_error(message, directive.span, hint, code="directive-clash")
        for other in filter(own.__contains__, entry.excludes):
            yield parse_error(
                f"'%{other}' does not go with '%{name}'", own[other].span, code="directive-clash"
            )
