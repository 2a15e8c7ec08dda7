"""Read an expected block into text, captures and references, or as JSON with holes."""

import json
import re
from collections.abc import Container
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from cctr.model.document import Block, Capture, Kind, Quoted, Reference
from cctr.model.limits import DIGITS, NESTING
from cctr.model.source import Diagnostic, Invalid, Span, warning
from cctr.model.spelling import closest
from cctr.syntax.literals import compile_regex, crosses_quote
from cctr.syntax.placeholders import TYPES, Earlier, Mistyped, scan

UNNAMED = "_"
TODO = "TODO"
ANY_LINES = "<<_: lines>>"


def parse_block(
    text: str, start: Span, constants: Container[str], known: Container[str]
) -> tuple[Block, list[Diagnostic]]:
    """A block's parts, and its diagnostics.

    `constants` are the names that capture nothing, and `known` all that are defined.
    """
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
    """The parts, with a name that nothing can refer to for each of several captures called `_`."""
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
    """Whether the text holds a case whose delimiters are indented or of another length."""
    return len(re.findall(r"(?m)^[ \t]*===+[ \t]*$", text)) > 1 and "---" in text


def _validate(capture: Capture, captured: Container[str]) -> None:
    if capture.name in captured and capture.name != UNNAMED:
        hint = "give each its own name, and compare them in a constraint"
        raise Invalid(
            f"'{capture.name}' is captured twice in one block", hint=hint, code="captured-twice"
        )
    if capture.pattern:
        compile_regex(capture.pattern)


# Lone surrogates stand for the placeholders, since no UTF-8 file can hold one.
_VALUE, _INSIDE, _END = "\ud800", "\ud801", "\ud802"


class Hole(NamedTuple):
    """A placeholder that stands where a value does."""

    part: Capture | Reference | Quoted


class Pattern(NamedTuple):
    """A string with placeholders inside."""

    block: Block


def split_status(block: Block) -> tuple[Block, Block | None]:
    """The first line of an HTTP case's block, and the rest if there is any."""
    for index, part in enumerate(block):
        if isinstance(part, str) and "\n" in part:
            before, _, after = part.partition("\n")
            head, rest = (*block[:index], before), (after, *block[index + 1 :])
            return tuple(p for p in head if p != ""), tuple(p for p in rest if p != "")
    return block, None


@lru_cache(maxsize=64)
def parse_json_block(block: Block) -> Any:
    """The block as a JSON value with holes. An error's offset is its line in the block, from 0."""
    if is_todo(block):
        return TODO
    text, in_string = [], False
    for number, part in enumerate(block):
        if isinstance(part, str):
            in_string ^= crosses_quote(part)
            text.append(part)
        else:
            text.append(f"{_INSIDE}{number}{_END}" if in_string else f'"{_VALUE}{number}{_END}"')
    try:
        return _with_holes(_DECODER.decode("".join(text)), block, 0)
    except json.JSONDecodeError as error:
        raise Invalid(
            f"the expected block is not JSON: {error.msg}", error.lineno - 1, code="bad-json"
        ) from None
    except RecursionError:
        raise Invalid(
            f"the expected JSON is past the limit of {NESTING} levels", code="past-limit"
        ) from None
    except ArithmeticError:
        raise Invalid(
            f"a number is past the limit of {DIGITS:,} digits", code="past-limit"
        ) from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise Invalid(f"the expected JSON has the key '{key}' twice", code="bad-json")
        members[key] = value
    return members


def _not_json(word: str) -> NoReturn:
    raise Invalid(f"the expected block is not JSON, which has no {word}", code="bad-json")


_DECODER = json.JSONDecoder(
    parse_float=Decimal, parse_int=Decimal, parse_constant=_not_json, object_pairs_hook=_unique
)


def _with_holes(value: Any, block: Block, depth: int) -> Any:
    if isinstance(value, list | dict) and depth >= NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_with_holes(item, block, depth + 1) for item in value]
    if isinstance(value, dict):
        return {
            _key(key, block): _with_holes(item, block, depth + 1) for key, item in value.items()
        }
    if not isinstance(value, str) or _END not in value:
        return value
    pieces = re.split(f"[{_VALUE}{_INSIDE}]([0-9]+){_END}", value)
    parts = [block[int(piece)] if index % 2 else piece for index, piece in enumerate(pieces)]
    if value.startswith(_VALUE) and not isinstance(parts[1], str):
        return Hole(parts[1])
    return Pattern(tuple(part for part in parts if part != ""))


def _key(key: str, block: Block) -> str | Pattern:
    found = _with_holes(key.replace(_VALUE, _INSIDE), block, 0)
    if isinstance(found, str):
        return found
    if any(isinstance(part, Capture) for part in found.block):
        raise Invalid(
            "a placeholder cannot capture a key of the expected JSON", code="captured-key"
        )
    return Pattern(found.block)
