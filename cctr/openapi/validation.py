"""Check a value against a schema, in the dialect of the description's version."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import regex
from jsonschema import (
    Draft4Validator,
    Draft202012Validator,
    FormatChecker,
    ValidationError,
    validators,
)
from jsonschema.exceptions import UndefinedTypeCheck, UnknownType, best_match

from cctr.model.limits import JUDGING_SECONDS, REGEX_SECONDS
from cctr.model.units import show_duration
from cctr.openapi.files import Flaw
from cctr.openapi.schemas import FLAW, Discriminator, Schema
from cctr.syntax.schema_patterns import timed_patterns

Keyword = Callable[[Any, Any, Any, Schema], Iterator[ValidationError]]

_SHOWN = 10
# The nulls among these are told as one, and must not crowd out the rest.
_SOUGHT = 200
_TO_ALLOW_NULL = {
    "2.0": "'x-nullable: true'",
    "3.0": "'nullable: true'",
    "3.1": "'null' among its types",
}


def _fits(bits: int, value: object) -> bool:
    return not isinstance(value, int) or -(1 << bits - 1) <= value < 1 << bits - 1


# Which other formats the library knows depends on what else is installed.
_FORMATS = FormatChecker(["date", "date-time", "email", "ipv4", "ipv6", "uuid"])
_FORMATS.checkers |= {f"int{bits}": (partial(_fits, bits), ()) for bits in (32, 64)}


class Violation(NamedTuple):
    """What is not as described, and the place in the document that says otherwise."""

    message: str
    place: str


class _Progress(NamedTuple):
    """`choosing` holds each schema and value for which a discriminator has made its choice."""

    deadline: float
    choosing: set[tuple[int, int]]


_progress: ContextVar[_Progress] = ContextVar("progress")


def violations(
    value: Any, schema: Schema, subject: str, version: str, is_request: bool
) -> list[Violation]:
    """`subject` names the value, as in `the response body`."""
    _progress.set(_Progress(time.monotonic() + JUDGING_SECONDS, set()))
    validator = _validator(version == "3.1", is_request)
    try:
        with timed_patterns(_search):
            found = islice(validator.descend(value, schema), _SOUGHT)
            errors: list[Any] = [best_match([error]) for error in found]
        nulls = [error for error in errors if _is_null(error)]
        others = (_violation(error, subject, schema) for error in errors if not _is_null(error))
        told = list(dict.fromkeys(islice(others, _SHOWN)))
        return [*told, _nulls(nulls, subject, schema, version)] if nulls else told
    except TimeoutError:
        limit = show_duration(REGEX_SECONDS)
        raise Flaw(f"in {schema.place}, a pattern ran past the limit of {limit}") from None
    except RecursionError:
        raise Flaw(f"{schema.place} contains itself, or {subject} nests too deeply") from None
    except (UnknownType, UndefinedTypeCheck) as error:
        raise Flaw(f"{schema.place} uses '{error.type}', which is no type") from None
    except (TypeError, AttributeError, ValueError, ArithmeticError, regex.error) as error:
        raise Flaw(f"{schema.place} is not a valid schema: {error}") from None


def _place(error: Any, root: Schema) -> str:
    is_placed = isinstance(error.schema, Schema)
    return f"{error.schema.place}/{error.validator}" if is_placed else root.place


def _is_null(error: Any) -> bool:
    return bool(error.absolute_path) and error.instance is None and error.validator == "type"


def _nulls(errors: list[Any], subject: str, root: Schema, version: str) -> Violation:
    """Servers often send null for all that is unset. The items of an array are told as one."""
    fields: dict[str, str] = {}
    for error in errors:
        fields.setdefault(re.sub(r"\[\d+\]", "[]", error.json_path), error.json_path)
    paths = ", ".join(islice(fields.values(), _SHOWN))
    more = f" and {len(fields) - _SHOWN} more" if len(fields) > _SHOWN else ""
    advice = f"a field that may be null needs {_TO_ALLOW_NULL[version]}"
    message = f"{subject} at {paths}{more}: null is not allowed; {advice}"
    return Violation(message, _place(errors[0], root))


def _violation(error: Any, subject: str, root: Schema) -> Violation:
    message = _message(error)
    if reasons := sorted({_message(reason) for reason in error.context}):
        message += f" ({'; '.join(reasons[:3])})"
    path = "" if error.json_path == "$" else f" at {error.json_path}"
    return Violation(f"{subject}{path}: {message}", _place(error, root))


def _message(error: Any) -> str:
    """The library quotes a value as Python does, and a large one would bury the message."""
    value = error.instance
    if isinstance(value, dict | list):
        shown = "the object" if isinstance(value, dict) else "the array"
    else:
        shown = json.dumps(value, ensure_ascii=False)
    rest = str(error.message).removeprefix(f"{value!r} ")
    return rest if rest == error.message else f"{shown} {rest}"


@cache
def _validator(is_modern: bool, is_request: bool) -> Any:
    """Swagger and OpenAPI 3.0 build on draft 4 of JSON Schema, and 3.1 on that of 2020."""
    base: Any = Draft202012Validator if is_modern else Draft4Validator
    keywords = {
        **{name: _combining(name) for name in ("allOf", "anyOf", "oneOf")},
        "discriminator": _discriminator,
        "type": _type,
        "enum": _unless_nullable(base.VALIDATORS["enum"]),
        "required": _required(base.VALIDATORS["required"], is_request),
        "items": Draft202012Validator.VALIDATORS["items"],
        "multipleOf": _multiple_of,
        FLAW: _flawed,
    }
    if not is_request:
        keywords["writeOnly"] = _refusing("it is writeOnly, and must not be in a response")
    elif not is_modern:
        keywords["readOnly"] = _refusing("it is readOnly, and must not be in a request")
    extend: Callable[..., Any] = validators.extend
    return extend(base, keywords)({}, format_checker=_FORMATS)


def _unless_nullable(check: Keyword) -> Keyword:
    """`nullable` is meant for the whole schema, though its letter binds only `type`."""

    def keyword(validator: Any, stated: Any, value: Any, schema: Schema) -> Any:
        if value is not None or schema.get("nullable") is not True:
            yield from check(validator, stated, value, schema)

    return keyword


def _combining(name: str) -> Keyword:
    check = Draft202012Validator.VALIDATORS[name]

    def keyword(validator: Any, parts: Any, value: Any, schema: Schema) -> Any:
        if time.monotonic() > _progress.get().deadline:
            raise Flaw(f"{schema.place} ran past the limit of {show_duration(JUDGING_SECONDS)}")
        if "discriminator" not in schema or name == "allOf":
            yield from check(validator, parts, value, schema)

    return _unless_nullable(keyword)


@_unless_nullable
def _discriminator(validator: Any, discriminator: Discriminator, value: Any, schema: Schema) -> Any:
    """Only the kinds of this schema can be chosen, and not any schema of the document."""
    (name, choices), choosing = discriminator, _progress.get().choosing
    kind = value.get(name) if isinstance(value, dict) else None
    if not (isinstance(kind, str) and kind in choices):
        if "oneOf" in schema or "anyOf" in schema:
            yield ValidationError(f"{value!r} has no '{name}' that is one of {', '.join(choices)}")
    elif (key := (id(schema), id(value))) not in choosing:
        # The chosen schema often extends this one, which must not choose a second time.
        choosing.add(key)
        errors = list(validator.descend(value, choices[kind]))
        choosing.remove(key)
        yield from errors


@_unless_nullable
def _type(validator: Any, stated: Any, value: Any, _: Schema) -> Any:
    names = stated if isinstance(stated, list) else [stated]
    if not any(validator.is_type(value, name) for name in names):
        yield ValidationError(f"{value!r} is not of type {' or '.join(names)}")


def _required(check: Keyword, is_request: bool) -> Keyword:
    """A request need not have what is `readOnly`, nor a response what is `writeOnly`."""
    excuse = "readOnly" if is_request else "writeOnly"

    def is_excused(name: str, schema: Schema) -> bool:
        described = (part.get("properties", {}).get(name) for part in schema.parts("allOf"))
        parts = (
            part for one in described if isinstance(one, Schema) for part in one.parts("allOf")
        )
        return any(part.get(excuse) is True for part in parts)

    def keyword(validator: Any, names: Any, value: Any, schema: Schema) -> Any:
        if isinstance(value, dict):
            missing = [name for name in names if name not in value and not is_excused(name, schema)]
            yield from check(validator, missing, value, Schema(schema.place))

    return keyword


def _refusing(message: str) -> Keyword:
    """The value is not shown, since it is often a password."""

    def keyword(_: Any, is_set: Any, value: Any, schema: Schema) -> Any:
        if is_set is True:
            yield ValidationError(message)

    return keyword


def _search(pattern: str, text: str) -> object:
    return regex.search(pattern, text, timeout=REGEX_SECONDS)


def _multiple_of(validator: Any, step: Any, value: Any, _: Schema) -> Any:
    """In binary fractions, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _flawed(_: Any, flaw: str, value: Any, schema: Schema) -> Any:
    raise Flaw(flaw)
