"""What each operator of an expression does.

`%` takes the sign of its left side, and `^` groups to the right. Values that differ in type alone,
such as 500 and "500", are neither equal nor unequal, so comparing them is an error.
"""

import operator
from collections.abc import Callable
from typing import Any

from cctr.check.arithmetic import calculate
from cctr.check.values import Undecided, Wrong, bare, equal, expect, text_in, type_name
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
    if symbol == "+" and "string" in (kind, type_name(right)):
        return _as_text(left) + _as_text(right)
    if symbol == "+" and kind == "array":
        return bare(left) + expect(right, kind)
    return calculate(symbol, left, right)


def _as_text(side: Any) -> Any:
    """Beside a string, an untyped value that looks like something else is its text."""
    return text_in(side) if type_name(side) != "string" else bare(side)


def _is_equal(left: Any, right: Any) -> bool:
    if equal(left, right):
        return True
    if equal(left, right, across_types=True):
        raise Undecided(left, right)
    return False


def _contains(owner: Any, item: Any) -> bool:
    owner = expect(owner, "string", "array", "object")
    if isinstance(owner, list):
        return any(equal(element, item) for element in owner) or any(
            _is_equal(element, item) for element in owner
        )
    return expect(item, "string") in owner


def matches(text: Any, pattern: Any) -> bool:
    pattern = expect(pattern, "string")
    return search(pattern, expect(text, "string"))


def search(pattern: str, text: str) -> bool:
    try:
        return compile_regex(pattern).search(text, timeout=REGEX_SECONDS) is not None
    except Invalid as invalid:
        raise Wrong(invalid.message) from None
    except (TimeoutError, MemoryError):
        limit = show_duration(REGEX_SECONDS)
        raise Wrong(f"the regular expression ran past the limit of {limit}") from None


_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "==": _is_equal,
    "!=": lambda left, right: not _is_equal(left, right),
    "contains": _contains,
    "startswith": lambda text, start: expect(text, "string").startswith(expect(start, "string")),
    "endswith": lambda text, end: expect(text, "string").endswith(expect(end, "string")),
    "matches": matches,
}
