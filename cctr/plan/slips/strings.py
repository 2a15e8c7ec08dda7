"""Find a reference in a string of an expression, where it stays text."""

import re
from collections.abc import Container, Iterator

from cctr.model.document import Capture, Constraint, Node, Reference
from cctr.model.source import Diagnostic, warning
from cctr.syntax.expression import walk
from cctr.syntax.placeholders import Earlier, scan


def in_strings(
    constraint: Constraint, visible: Container[str], own: Container[str] = ()
) -> Iterator[Diagnostic]:
    """`own` are the names that its case captures."""
    for literal in _literals(constraint):
        text = constraint.text[literal.start : literal.end]
        for offset, source, found in scan(text):
            found = found.reference if isinstance(found, Earlier) else found
            if isinstance(found, Capture | Reference) and (
                found.name[0] == "$" or found.name in visible or found.name in own
            ):
                message = f"{source} is left as it is in a string, and does not stand for the value"
                hint = (
                    f"write {_joined(text, offset, source, found)}\n"
                    f"if the text is meant, write {source[0]}\\{source[1:]}"
                )
                span = constraint.span.after("", literal.start + offset)
                yield warning("reference-in-string", message, span, hint)


def _literals(constraint: Constraint) -> Iterator[Node]:
    for tree in filter(None, (constraint.key, constraint.tree)):
        yield from (node for node, _ in walk(tree) if node.op == "literal")


def _joined(literal: str, offset: int, source: str, found: Capture | Reference) -> str:
    """The expression that was meant. A regular expression is joined as a string."""
    value = found.name if isinstance(found, Capture) else source.strip("<=>")
    value = re.sub(r"^\$(\w+)", r'env("\1")', value)
    sides = literal[1:offset], literal[offset + len(source) : -1]
    if literal[0] == "/":
        sides = _as_string(sides[0]), _as_string(sides[1])
    before, after = (side and f'"{side}"' for side in sides)
    return " + ".join(filter(None, (before, value, after)))


def _as_string(pattern: str) -> str:
    return pattern.replace("\\", "\\\\").replace('"', '\\"')
