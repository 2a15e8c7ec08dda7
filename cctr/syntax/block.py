"""Read an expected block: which parts are text, which capture, and which stand for a value."""

import re
from collections.abc import Container

from cctr.model.document import Block, Capture, Kind, Quoted, Reference
from cctr.model.source import Diagnostic, Invalid, Span, warning
from cctr.model.spelling import closest
from cctr.syntax.literals import compile_regex
from cctr.syntax.placeholders import TYPES, Earlier, Mistyped, scan

UNNAMED = "_"
TODO = "TODO"


def parse_block(
    text: str, start: Span, constants: Container[str], known: Container[str]
) -> tuple[Block, list[Diagnostic]]:
    """`constants` are the names that capture nothing, and `known` all that are defined."""
    parts: list[str | Capture | Reference | Quoted] = []
    diagnostics = []
    captured: set[str] = set()
    position = 0
    for offset, source, found in scan(text):
        if isinstance(found, Mistyped):
            diagnostics.append(_unknown_type(found, source, _span_of(source, offset, text, start)))
            found = found.capture
        if isinstance(found, Capture) and _is_misplaced(found, text, offset, source):
            message = f"'lines' stands alone on a line, so here '{found.name}' takes anything"
            hint = "give it a line of its own, or use the type 'line' or 'string'"
            span = _span_of(source, offset, text, start)
            diagnostics.append(warning("unknown-type", message, span, hint))
            found = found._replace(kind=Kind.UNTYPED)
        if isinstance(found, Earlier):
            found = found.reference
        elif isinstance(found, Reference) and found.name not in known:
            continue
        elif isinstance(found, Capture) and found.name in constants:
            found = Reference(found.name)
        elif isinstance(found, Capture):
            try:
                _validate(found, captured)
            except Invalid as invalid:
                diagnostics.append(invalid.at(_span_of(source, offset, text, start), source))
            captured.add(found.name)
        parts += [text[position:offset], found._replace(source=source, offset=offset)]
        position = offset + len(source)
    return _numbered([part for part in (*parts, text[position:]) if part != ""]), diagnostics


def _span_of(source: str, offset: int, text: str, start: Span) -> Span:
    return start.part(text, offset, offset + len(source))


def _unknown_type(found: Mistyped, source: str, span: Span) -> Diagnostic:
    message = f"there is no type '{found.word}', so '{found.capture.name}' takes anything"
    if near := closest(found.word, [*TYPES, "optional"]):
        hint, fix = f"did you mean '{near}'?", near.join(source.rsplit(found.word, 1))
    else:
        fix = f'<<"{source}">>'
        hint = f"write {fix} if this is literal text"
    return warning("unknown-type", message, span, hint).with_fix(fix)


def _is_misplaced(capture: Capture, text: str, offset: int, source: str) -> bool:
    if capture.kind is not Kind.LINES:
        return False
    start, end = text.rfind("\n", 0, offset) + 1, text.find("\n", offset)
    return text[start : None if end < 0 else end].strip() != source


def _numbered(parts: list[str | Capture | Reference | Quoted]) -> Block:
    """Several captures called `_` each get a name that nothing can refer to."""
    unnamed = [
        (index, part)
        for index, part in enumerate(parts)
        if isinstance(part, Capture) and part.name == UNNAMED
    ]
    for number, (index, part) in enumerate(unnamed if len(unnamed) > 1 else (), 1):
        parts[index] = part._replace(name=f"{UNNAMED}#{number}")
    return tuple(parts)


def is_todo(block: Block) -> bool:
    """Whether the block only waits for `-u` to write it."""
    return len(block) == 1 and isinstance(block[0], str) and block[0].strip() == TODO


def seems_to_hold_a_case(text: str) -> bool:
    """Delimiters that are indented or of another length are content, and take their case along."""
    return len(re.findall(r"(?m)^[ \t]*===+[ \t]*$", text)) > 1 and "---" in text


def _validate(capture: Capture, captured: Container[str]) -> None:
    if capture.name in captured and capture.name != UNNAMED:
        hint = "give each its own name, and compare them in a constraint"
        raise Invalid(
            f"'{capture.name}' is captured twice in one block", hint=hint, code="captured-twice"
        )
    if capture.pattern:
        compile_regex(capture.pattern)
