"""Check a value against a schema, in the dialect of the description's version."""

import json
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import UndefinedTypeCheck, UnknownType, best_match
from openapi_schema_validator import (
    OAS30ReadValidator,
    OAS30WriteValidator,
    OAS31Validator,
    oas30_format_checker,
)

from cctr.model.limits import JUDGING_SECONDS, REGEX_SECONDS
from cctr.model.units import show_duration
from cctr.openapi.files import Flaw
from cctr.openapi.schemas import FLAW, Discriminator, Schema
from cctr.syntax.schema_patterns import timed_patterns

Keyword = Callable[[Any, Any, Any, Schema], Iterator[ValidationError]]

_SHOWN = 10
# Which other formats the library knows depends on what else is installed.
_FORMATS = FormatChecker(["date", "date-time", "email", "ipv4", "ipv6", "uuid"])
_FORMATS.checkers |= {name: oas30_format_checker.checkers[name] for name in ("int32", "int64")}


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
            errors = list(islice(validator.descend(value, schema), _SHOWN))
        return list(dict.fromkeys(_violation(error, subject, schema) for error in errors))
    except TimeoutError:
        limit = show_duration(REGEX_SECONDS)
        raise Flaw(f"in {schema.place}, a pattern ran past the limit of {limit}") from None
    except RecursionError:
        raise Flaw(f"{schema.place} contains itself, or {subject} nests too deeply") from None
    except (UnknownType, UndefinedTypeCheck) as error:
        raise Flaw(f"{schema.place} uses '{error.type}', which is no type") from None
    except (TypeError, AttributeError, ValueError, ArithmeticError, regex.error) as error:
        raise Flaw(f"{schema.place} is not a valid schema: {error}") from None


def _violation(error: Any, subject: str, root: Schema) -> Violation:
    error = best_match([error])
    owner = error.schema if isinstance(error.schema, Schema) else None
    place = f"{owner.place}/{error.validator}" if owner is not None else root.place
    message = _message(error)
    if reasons := sorted({_message(reason) for reason in error.context}):
        message += f" ({'; '.join(reasons[:3])})"
    path = "" if error.json_path == "$" else f" at {error.json_path}"
    return Violation(f"{subject}{path}: {message}", place)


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
    directed: Any = OAS30WriteValidator if is_request else OAS30ReadValidator
    base: Any = OAS31Validator if is_modern else directed
    keywords = {
        **{name: _combining(name) for name in ("allOf", "anyOf", "oneOf")},
        "discriminator": _discriminator,
        "type": _type,
        "enum": _unless_nullable(base.VALIDATORS["enum"]),
        "required": _required(base.VALIDATORS["required"], is_request),
        "pattern": Draft202012Validator.VALIDATORS["pattern"],
        "multipleOf": _multiple_of,
        FLAW: _flawed,
    }
    if not is_request:
        keywords["writeOnly"] = _write_only
    extend: Callable[..., Any] = validators.extend
    # Swagger takes the type null from JSON Schema, though OpenAPI 3.0 has dropped it.
    types = base.TYPE_CHECKER.redefine("null", lambda _, value: value is None)
    return extend(base, keywords, type_checker=types)({}, format_checker=_FORMATS)


def _unless_nullable(check: Keyword) -> Keyword:
    """`nullable` is meant for the whole schema, though its letter binds only `type`."""

    def keyword(validator: Any, stated: Any, value: Any, schema: Schema) -> Any:
        if value is not None or schema.get("nullable") is not True:
            yield from check(validator, stated, value, schema)

    return keyword


def _combining(name: str) -> Keyword:
    check = OAS31Validator.VALIDATORS[name]

    def keyword(validator: Any, parts: Any, value: Any, schema: Schema) -> Any:
        if time.monotonic() > _progress.get().deadline:
            raise Flaw(f"{schema.place} ran past the limit of {show_duration(JUDGING_SECONDS)}")
        if "discriminator" not in schema or name == "allOf":
            yield from check(validator, parts, value, schema)

    return _unless_nullable(keyword)


@_unless_nullable
def _discriminator(validator: Any, discriminator: Discriminator, value: Any, schema: Schema) -> Any:
    """The library would take any schema of the document, and not only the kinds of this one."""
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
    """The library sees `readOnly` and `writeOnly` only where they stand on the property itself."""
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


def _write_only(_: Any, is_write_only: Any, value: Any, schema: Schema) -> Any:
    """Such a value is often a password, which the library's own message would show."""
    if is_write_only is True:
        yield ValidationError("it is writeOnly, and must not be in a response")


def _search(pattern: str, text: str) -> object:
    return regex.search(pattern, text, timeout=REGEX_SECONDS)


def _multiple_of(validator: Any, step: Any, value: Any, _: Schema) -> Any:
    """In binary fractions, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _flawed(_: Any, flaw: str, value: Any, schema: Schema) -> Any:
    raise Flaw(flaw)
