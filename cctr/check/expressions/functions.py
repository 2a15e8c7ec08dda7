"""The functions of an expression that need nothing but their arguments.

`unbase64` takes either alphabet, with or without padding, and the places of `round` may be
negative.
"""

import hashlib
import hmac
import math
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any
from uuid import uuid4

from cctr.check.expressions.operators import calculate
from cctr.check.expressions.values import (
    Untyped,
    Wrong,
    bare,
    expect,
    identity,
    number,
    parse_json,
    show,
    text_in,
    type_name,
)
from cctr.model.source import Invalid
from cctr.syntax.markup import css, xpath

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The three forms of HTTP, and that of cookies.
_HTTP_DATES = (
    "%a, %d %b %Y %H:%M:%S %z",
    "%A, %d-%b-%y %H:%M:%S %z",
    "%a %b %d %H:%M:%S %Y",
    "%a, %d-%b-%Y %H:%M:%S %z",
)
_DATE_FORMS = "it reads dates like 2030-01-31T12:00:00Z and Thu, 31 Jan 2030 12:00:00 GMT"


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
        return parse_json(text_in(text))
    except ValueError as error:
        raise Wrong(f"the text is not JSON: {error}") from None


def _type(value: Any) -> Any:
    """The name of a value's type. That of null equals both `null` and `"null"`."""
    return Untyped("null") if bare(value) is None else type_name(value)


def _values(owner: Any) -> list[Any]:
    members = expect(owner, "object")
    return [members[key] for key in sorted(members)]


def _sorted(items: Any) -> list[Any]:
    items = expect(items, "array")
    kind = "string" if items and type_name(items[0]) == "string" else "number"
    return sorted(items, key=lambda item: expect(item, kind))


def _lines(text: Any) -> list[str]:
    content = text_in(text)
    return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", content)) if content else []


def _moment(text: str) -> datetime | None:
    # Python takes any character between date and time, so a count of milliseconds would pass.
    if re.match("[0-9]{9}", text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    for form in _HTTP_DATES:
        with suppress(ValueError):
            return datetime.strptime(re.sub(" (GMT|UTC)$", " +0000", text), form)
    return None


def _time(text: Any) -> Any:
    """The seconds since 1970 of a date. Without a zone it is in UTC, on every machine."""
    written = bare(text) if type_name(text) == "string" else text_in(text)
    moment = _moment(written.strip())
    if not moment:
        raise Wrong(f"{show(written)} is not an ISO 8601 or HTTP date", _DATE_FORMS)
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return calculate("/", since // timedelta(microseconds=1), 10**6)


def _bytes(text: Any) -> bytes:
    try:
        return text_in(text).encode(errors="surrogateescape")
    except UnicodeError:
        raise Wrong("the text holds half of a surrogate pair, so it has no UTF-8 form") from None


def _unbase64(text: Any) -> str:
    letters = "".join(text_in(text).split()).removesuffix("=").removesuffix("=")
    try:
        decoded = b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise Wrong("the text is not base64") from None
    try:
        return decoded.decode()
    except UnicodeError:
        raise Wrong("the base64 encodes bytes that are not UTF-8 text") from None


def _round(value: Any, places: Any) -> Any:
    """The number rounded to so many places, with halves away from zero."""
    if calculate("%", places, 1):
        raise Wrong(f"type error: expected a whole number of places, got {show(places)}")
    scale = calculate("^", 10, places)
    scaled = calculate("*", value, scale)
    whole = math.floor(abs(Fraction(scaled)) + Fraction(1, 2))
    return calculate("/", whole if scaled > 0 else -whole, scale)


def _selected(select: Callable[..., Any], *texts: Any) -> Any:
    try:
        found = select(*map(text_in, texts))
    except Invalid as invalid:
        raise Wrong(invalid.message, *invalid.hint.splitlines()) from None
    if not isinstance(found, float):
        return found
    if not math.isfinite(found):
        raise Wrong(f"the query gives {found}, which is no number")
    return int(found) if found.is_integer() else number(repr(found))


FUNCTIONS: dict[str, Callable[..., Any]] = {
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
    "sorted": _sorted,
    "lines": _lines,
    "time": _time,
    "base64": lambda text: b64encode(_bytes(text)).decode(),
    "sha256": lambda text: hashlib.sha256(_bytes(text)).hexdigest(),
    "unbase64": _unbase64,
    "hmac": lambda key, text: hmac.digest(_bytes(key), _bytes(text), "sha256").hex(),
    "round": _round,
    "css": lambda *texts: _selected(css, *texts),
    "xpath": lambda *texts: _selected(xpath, *texts),
    "uuid": lambda: str(uuid4()),
}
