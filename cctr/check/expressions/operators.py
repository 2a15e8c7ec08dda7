"""The operators of expressions. Arithmetic is exact, and refuses a result that is too large.

`%` takes the sign of its left side, and `^` groups to the right. Values that differ in type alone,
such as 500 and "500", are neither equal nor unequal, so comparing them is an error.
"""

import math
import operator
from collections.abc import Callable
from decimal import Context as Precision
from decimal import Decimal
from fractions import Fraction
from typing import Any, cast

from cctr.check.expressions.values import Undecided, Wrong, bare, equal, expect, text_in, type_name
from cctr.model.limits import DIGITS, REGEX_SECONDS, show_duration
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex

_BOUND = 10**DIGITS
# A root is rarely rational. It is computed with spare digits, so that an exact one comes out so.
_ROOT_DIGITS = 50

Number = int | Fraction


def _too_large() -> Wrong:
    return Wrong(f"the number is past the limit of {DIGITS:,} digits")


def _bounded(value: Number) -> Number:
    if abs(value.numerator) >= _BOUND or value.denominator >= _BOUND:
        raise _too_large()
    return value.numerator if value.denominator == 1 else value


def _exact(value: Any) -> Number:
    value = expect(value, "number")
    if isinstance(value, Decimal):
        _, digits, exponent = value.as_tuple()
        if len(digits) > DIGITS or abs(int(exponent)) > DIGITS:
            raise _too_large()
        return Fraction(value)
    return cast(Number, value)


def _remainder(left: Number, right: Number) -> Number:
    return left - right * int(Fraction(left, right))


def _power(base: Number, exponent: Number) -> Fraction:
    size = math.log10(max(abs(base.numerator), base.denominator))
    if size and abs(Fraction(exponent)) > (DIGITS + 1) / size:
        raise _too_large()
    if exponent.denominator == 1 or base == 0:
        return Fraction(base) ** exponent.numerator
    if base < 0:
        raise Wrong("a negative number has no fractional power")
    wide = Precision(prec=_ROOT_DIGITS + 10)
    root = wide.power(*(wide.divide(*side.as_integer_ratio()) for side in (base, exponent)))
    return Fraction(Precision(prec=_ROOT_DIGITS).plus(root))


_OPERATIONS: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "%": _remainder,
    "^": _power,
}


def calculate(symbol: str, left: Any, right: Any) -> Number:
    try:
        return _bounded(_OPERATIONS[symbol](_exact(left), _exact(right)))
    except ZeroDivisionError:
        raise Wrong("division by zero") from None


_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def operate(symbol: str, left: Any, right: Any) -> Any:
    if symbol.startswith("not "):
        return not operate(symbol.removeprefix("not "), left, right)
    if symbol in _PREDICATES:
        return _PREDICATES[symbol](left, right)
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
    """An operand of `+` beside a string. An untyped one gives its text, whatever it looks like."""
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


_PREDICATES: dict[str, Callable[[Any, Any], bool]] = {
    "==": _is_equal,
    "!=": lambda left, right: not _is_equal(left, right),
    "contains": _contains,
    "startswith": lambda text, start: expect(text, "string").startswith(expect(start, "string")),
    "endswith": lambda text, end: expect(text, "string").endswith(expect(end, "string")),
    "matches": matches,
}
