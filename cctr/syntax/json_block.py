"""Read the expected block of a `%json` case as a JSON value with holes."""

import json
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from cctr.model.document import Block, Capture, Quoted, Reference
from cctr.model.json_text import crosses_quote
from cctr.model.limits import DIGITS, NESTING
from cctr.model.source import Invalid
from cctr.syntax.block import TODO, is_todo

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
    """The offset of an error is its line in the block, from 0."""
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
