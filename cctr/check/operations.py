"""What each operator and function of an expression does."""

import operator
from collections.abc import Callable
from typing import Any

from cctr.check.arithmetic import calculate
from cctr.check.values import Untyped, Wrong, bare, equal, expect, identity, parse_json, type_name
from cctr.model.limits import REGEX_SECONDS
from cctr.model.source import Invalid
from cctr.model.units import show_duration
from cctr.syntax.literals import compile_regex

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def operate(symbol: str, left: Any, right: Any) -> Any:
    if symbol.startswith("not "):
        return not operate(symbol.removeprefix("not "), left, right)
    if symbol in _TESTS:
        return _TESTS[symbol](left, right)
    kind = type_name(left)
    if symbol in _ORDERS:
        kind = kind if kind == type_name(right) == "string" else "number"
        return _ORDERS[symbol](expect(left, kind), expect(right, kind))
    if symbol == "+" and kind in ("string", "array"):
        return bare(left) + expect(right, kind)
    return calculate(symbol, left, right)


def _contains(owner: Any, item: Any) -> bool:
    owner = expect(owner, "string", "array", "object")
    if isinstance(owner, list):
        return any(equal(element, item) for element in owner)
    return expect(item, "string") in owner


def matches(text: Any, pattern: Any) -> bool:
    try:
        compiled = compile_regex(expect(pattern, "string"))
        return compiled.search(expect(text, "string"), timeout=REGEX_SECONDS) is not None
    except Invalid as invalid:
        raise Wrong(invalid.message) from None
    except (TimeoutError, MemoryError):
        limit = show_duration(REGEX_SECONDS)
        raise Wrong(f"the regular expression ran past the limit of {limit}") from None


_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "contains": _contains,
    "startswith": lambda text, start: expect(text, "string").startswith(expect(start, "string")),
    "endswith": lambda text, end: expect(text, "string").endswith(expect(end, "string")),
    "matches": matches,
}


def _sum(items: Any) -> Any:
    total: Any = 0
    for item in expect(items, "array"):
        total = calculate("+", total, item)
    return total


def _numbers(items: Any) -> list[Any]:
    numbers = [expect(item, "number") for item in expect(items, "array")]
    if not numbers:
        raise Wrong("an empty array has no minimum or maximum")
    return numbers


def _unique(items: Any) -> list[Any]:
    first: dict[Any, Any] = {}
    for item in expect(items, "array"):
        first.setdefault(identity(item), item)
    return list(first.values())


def _json(text: Any) -> Any:
    try:
        return parse_json(text.text if isinstance(text, Untyped) else expect(text, "string"))
    except ValueError as error:
        raise Wrong(f"the text is not JSON: {error}") from None


def _type(value: Any) -> Any:
    """The type of null equals both `null` and `"null"`."""
    return Untyped("null") if bare(value) is None else type_name(value)


def _values(owner: Any) -> list[Any]:
    members = expect(owner, "object")
    return [members[key] for key in sorted(members)]


FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "len": lambda value: len(expect(value, "string", "array", "object")),
    "type": _type,
    "keys": lambda owner: sorted(expect(owner, "object")),
    "values": _values,
    "sum": _sum,
    "min": lambda items: min(_numbers(items)),
    "max": lambda items: max(_numbers(items)),
    "abs": lambda value: abs(calculate("+", 0, value)),
    "unique": _unique,
    "lower": lambda text: expect(text, "string").lower(),
    "upper": lambda text: expect(text, "string").upper(),
    "strip": lambda text: expect(text, "string").strip(),
    "json": _json,
}
