"""The values of expressions: JSON's, with numbers that are exact."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from decimal import Context, Decimal
from functools import lru_cache
from numbers import Rational
from typing import Any, NoReturn

from cctr.model.document import Kind
from cctr.model.limits import DIGITS, NESTING
from cctr.model.observation import Refused
from cctr.model.plan import Binding

_LOOSE_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_LEADING_ZERO = re.compile(r"\s*[-+]?0[0-9]")
# Control characters that a JSON string may hold unescaped.
_UNSEEN = re.compile(r"[\x7f-\x9f]")
_LARGE = 2000
_WORDS = {"true": True, "false": False, "null": None}
_TYPE_NAMES = {bool: "bool", str: "string", list: "array", dict: "object", type(None): "null"}
_SAME_TYPE = "write both sides in one type, so that the comparison can come out either way"
_KEEP_AS_TEXT = "a capture without a type is typed by its looks; <<name: string>> keeps it text"


class Wrong(Exception):
    """The error of an expression that has no value. `details` are further lines for its author."""

    def __init__(self, message: str, *details: str) -> None:
        super().__init__(message)
        self.details = details


class Undecided(Wrong):
    """Two values differ in type alone, so their comparison is neither true nor false."""

    def __init__(self, left: Any, right: Any) -> None:
        values = (f"the {type_name(side)} {show(side)}" for side in (left, right))
        super().__init__(f"{' and '.join(values)} differ in type alone", _SAME_TYPE)
        self.sides = f"left:  {show(left)}", f"right: {show(right)}"


class Written(Decimal):
    """A number that remembers how it was spelt."""

    text: str


class Untyped:
    """An untyped capture or a cell, which compares with a string by its text.

    A cell such as 00420 is a code, and no number.
    """

    def __init__(self, text: str, is_cell: bool = False) -> None:
        self.text = text
        self.value = text if is_cell and _LEADING_ZERO.match(text) else _guess(text)


def bare(value: Any) -> Any:
    """The value itself, or what an untyped one looks like."""
    return value.value if isinstance(value, Untyped) else value


def number(text: str) -> int | Decimal:
    digits = text.lstrip("-")
    # Leading zeros stay, or a secret such as a PIN would be shown in a form that is not hidden.
    if len(text) <= DIGITS and digits.isdigit() and (digits == "0" or digits[0] != "0"):
        return int(text)
    try:
        written = Written(text)
    except ArithmeticError:
        raise Refused(f"a number is past the limit of {DIGITS:,} digits") from None
    written.text = text
    return written


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


_DECODER = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=_not_json)


def json_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value that begins at `start`, and its end. Raises ValueError if there is none."""
    with suppress(RecursionError):
        value, end = _DECODER.raw_decode(text, start)
        if not _is_too_deep(value):
            return value, end
    raise Refused(f"the JSON nests deeper than the limit of {NESTING} levels")


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(NESTING + 1):
        owners = (owner.values() if isinstance(owner, dict) else owner for owner in level)
        level = [item for items in owners for item in items if isinstance(item, list | dict)]
        if not level:
            return False
    return True


def parse_json(text: str) -> Any:
    text = text.strip().removeprefix("\ufeff")
    value, end = json_at(text, 0)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def _guess(text: str) -> Any:
    trimmed = text.strip()
    if trimmed[:1] in ("{", "[", '"'):
        try:
            return parse_json(trimmed)
        except ValueError:
            return text
    if _LOOSE_NUMBER.fullmatch(trimmed):
        return number(trimmed)
    return _WORDS.get(trimmed, text)


def typed(binding: Binding) -> Any:
    """The value of a binding. The last few large ones are cached, since each row may read them."""
    return (_large if len(binding.text or "") > _LARGE else _typed)(binding)


def _typed(binding: Binding) -> Any:
    text, kind = binding.text, binding.kind
    if text is None:
        return None
    if kind is Kind.UNTYPED:
        return Untyped(text, binding.constant)
    if kind in (Kind.NUMBER, Kind.INT):
        return number(text)
    if kind in (Kind.JSON_BOOL, Kind.JSON_ARRAY, Kind.JSON_OBJECT):
        return parse_json(text)
    return text


_large = lru_cache(maxsize=3)(_typed)


def type_name(value: Any) -> str:
    return _TYPE_NAMES.get(type(bare(value)), "number")


def expect(value: Any, *types: str) -> Any:
    """The bare value, if it has one of these types."""
    if type_name(value) in types:
        return bare(value)
    listed = " or ".join(types) if len(types) < 3 else f"{', '.join(types[:-1])}, or {types[-1]}"
    hints = [_KEEP_AS_TEXT] if isinstance(value, Untyped) and "string" in types else []
    raise Wrong(f"type error: expected {listed}, got {type_name(value)}", *hints)


def text_in(value: Any) -> str:
    """A string, or the text of an untyped capture whatever it looks like."""
    return value.text if isinstance(value, Untyped) else str(expect(value, "string"))


def equal(left: Any, right: Any, across_types: bool = False) -> bool:
    """Whether two values are equal. With `across_types`, a value also equals its own text."""
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Untyped) and one.text == getattr(other, "text", other):
            return True
        # An untyped capture has just been compared by its text, so its type is no obstacle.
        across_types &= not (isinstance(one, Untyped) and isinstance(other, str))
    left, right = bare(left), bare(right)
    if type_name(left) != type_name(right):
        return across_types and (_spells(left, right) or _spells(right, left))
    if isinstance(left, list):
        pairs = zip(left, right, strict=False)
        return len(left) == len(right) and all(equal(*pair, across_types) for pair in pairs)
    if isinstance(left, dict):
        members = ((left[key], right[key]) for key in left)
        return left.keys() == right.keys() and all(equal(*pair, across_types) for pair in members)
    return bool(left == right)


def _spells(text: Any, value: Any) -> bool:
    if not isinstance(text, str):
        return False
    with suppress(ValueError, Refused):
        return text == getattr(value, "text", None) or equal(parse_json(text), value)
    return False


def identity(value: Any) -> Hashable:
    """A key that equal values share."""
    value = bare(value)
    if isinstance(value, list):
        return tuple(map(identity, value))
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    # To Python, true is 1.
    return type_name(value), value


def key_text(key: Any) -> str:
    """The key of an object that a value names."""
    if type_name(key) == "string":
        return str(bare(key))
    return key.text if isinstance(key, Untyped) else show(expect(key, "string", "number"))


def item_of(owner: Any, key: Any) -> Any:
    """The member, element or character `owner[key]`."""
    owner = expect(owner, "object") if type_name(key) == "string" else bare(owner)
    if isinstance(owner, dict):
        if isinstance(key, Untyped) or (type_name(key) == "number" and show(key) in owner):
            key = key_text(key)
        name = expect(key, "string")
        if name not in owner:
            raise Wrong(f"key not found: {name}", f"keys that exist: {show(sorted(owner))}")
        return owner[name]
    items = expect(owner, "array", "string", "object")
    index = expect(key, "number")
    if not -len(items) <= index < len(items):
        raise Wrong(f"index out of bounds: {show(index)} (len: {len(items)})")
    if index != int(index):
        raise Wrong(f"type error: expected a whole number as index, got {show(index)}")
    return items[int(index)]


def is_fraction(value: Any) -> bool:
    """Whether it is a `Fraction`. That class is slow to import, and only expressions make one."""
    return isinstance(value, Rational) and not isinstance(value, int)


def show(value: Any, compact: bool = False) -> str:
    """A value as JSON. Keys are sorted for people, and keep their order if it is `compact`."""
    value = bare(value)
    comma, colon = (",", ":") if compact else (", ", ": ")
    if isinstance(value, list):
        return f"[{comma.join(show(item, compact) for item in value)}]"
    if isinstance(value, dict):
        keys = value if compact else sorted(value)
        return f"{{{comma.join(show(key) + colon + show(value[key], compact) for key in keys)}}}"
    if isinstance(value, Written):
        return value.text
    if is_fraction(value):
        near = Context(prec=40).divide(value.numerator, value.denominator)
        return f"{near:f}" if near == value else f"{near:.20g}…"
    text = str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
    return text if compact else _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
