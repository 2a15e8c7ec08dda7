"""Exact arithmetic that refuses a result before it grows too large to compute."""

import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, cast

from cctr.check.values import Wrong, expect
from cctr.model.limits import DIGITS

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
    wide = Context(prec=_ROOT_DIGITS + 10)
    root = wide.power(*(wide.divide(*side.as_integer_ratio()) for side in (base, exponent)))
    return Fraction(Context(prec=_ROOT_DIGITS).plus(root))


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
