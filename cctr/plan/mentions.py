"""The names that the text of a case mentions, before it is known which of them are columns."""

from typing import NamedTuple

from cctr.directives.registry import REGISTRY
from cctr.directives.resolver import expressions_in
from cctr.model.document import Capture, CaseText, Directive, Reference
from cctr.syntax.placeholders import Earlier, Mistyped, scan

_EXPECTATIONS = {name for name, entry in REGISTRY.items() if entry.is_expectation}


class Mentions(NamedTuple):
    """Those that may shape what is run, those that judge it, and all, also in the case's name."""

    sent: set[str]
    checked: set[str]
    anywhere: set[str]


def mentions(text: CaseText, inherited: tuple[Directive, ...]) -> Mentions:
    directives = inherited + text.inherited + text.directives
    expected = [item.arguments for item in directives if item.name in _EXPECTATIONS]
    others = [item.arguments for item in directives if item.name not in _EXPECTATIONS]
    cells = [cell for directive in text.directives for row in directive.rows for cell in row.cells]
    sent, checked = _names(text.command, *others, *cells), _names(text.expected, *expected)
    checked.update(name for constraint in text.constraints for name, _ in constraint.names)
    lines = (line for directive in text.directives for line in expressions_in(directive))
    sent.update(name for line in lines for name, _ in line.names)
    return Mentions(sent, checked, sent | checked | _names(text.name))


def _names(*texts: str) -> set[str]:
    names = set()
    for _, _, found in scan("\n".join(texts)):
        inner = found[0] if isinstance(found, Earlier | Mistyped) else found
        if isinstance(inner, Reference | Capture):
            names.update(inner.names() if isinstance(inner, Reference) else [inner.name])
    return names
