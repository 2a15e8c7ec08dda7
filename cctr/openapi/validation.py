"""Check a value against a schema, in the dialect of the description's version.

The formats that are checked are `date`, `date-time`, `email`, `ipv4`, `ipv6`, `uuid`, `int32` and
`int64`. `readOnly` is never demanded of a request, and is refused there only under Swagger.
"""

import json
import re
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, partial
from itertools import groupby, islice
from typing import Any, NamedTuple

from jsonschema import (
    Draft4Validator,
    Draft202012Validator,
    FormatChecker,
    ValidationError,
    validators,
)
from jsonschema.exceptions import UndefinedTypeCheck, UnknownType, best_match

from cctr.model.limits import JUDGING_SECONDS, REGEX_SECONDS, show_duration
from cctr.model.source import Invalid
from cctr.openapi.documents import Flaw
from cctr.openapi.excuses import Excuse, Violation, removing, updating
from cctr.openapi.schemas import FLAW, NOTHING, Discriminator, Schema
from cctr.syntax.schema_patterns import Keyword, additional_names, dialect_with_patterns

_SHOWN = 10
# One flaw in each item of a long array must not crowd out the others.
_SOUGHT = 5000
_COMBINING = ("allOf", "anyOf", "oneOf")


def _fits(bits: int, value: object) -> bool:
    return not isinstance(value, int) or -(1 << bits - 1) <= value < 1 << bits - 1


# Which other formats the library knows depends on what else is installed.
_FORMATS = FormatChecker(["date", "date-time", "email", "ipv4", "ipv6", "uuid"])
_FORMATS.checkers |= {f"int{bits}": (partial(_fits, bits), ()) for bits in (32, 64)}


class SchemaRules(NamedTuple):
    """What decides how a value is checked, and how an excuse for it is written."""

    version: str
    is_request: bool
    is_body: bool
    has_strict_overlay: bool = False

    @property
    def nullable(self) -> str:
        """The keyword that allows null, if this version has one."""
        return {"2.0": "x-nullable", "3.0": "nullable"}.get(self.version, "")

    @property
    def one_way(self) -> str:
        """The keyword of the properties that this side need not send."""
        return "readOnly" if self.is_request else "writeOnly"

    @property
    def forbids_one_way(self) -> bool:
        """Whether it must not send them. OpenAPI 3 only advises a request against it."""
        return self.is_body and (self.version == "2.0" or not self.is_request)


class _Progress(NamedTuple):
    """`choosing` holds each schema and value for which a discriminator has made its choice."""

    rules: SchemaRules
    whole: Any
    deadline: float
    choosing: set[tuple[int, int]]


class _Missing(ValidationError):
    """An object lacks the required property `name`."""

    name = ""


_progress: ContextVar[_Progress] = ContextVar("progress")


def violations(value: Any, schema: Schema, subject: str, rules: SchemaRules) -> list[Violation]:
    """The ways in which a value breaks a schema. `subject` names it, as in `the response body`."""
    _progress.set(_Progress(rules, value, time.monotonic() + JUDGING_SECONDS, set()))
    try:
        found = _validator(not rules.nullable).descend(value, schema)
        return _told(list(islice(found, _SOUGHT)), subject, rules)
    except TimeoutError:
        limit = show_duration(REGEX_SECONDS)
        raise Flaw(f"in {schema!r}, a pattern ran past the limit of {limit}") from None
    except RecursionError:
        raise Flaw(f"{schema!r} contains itself, or {subject} nests too deeply") from None
    except (UnknownType, UndefinedTypeCheck) as error:
        raise Flaw(f"{schema!r} uses '{error.type}', which is no type") from None
    except (TypeError, AttributeError, ValueError, ArithmeticError, Invalid) as error:
        raise Flaw(f"{schema!r} is not a valid schema: {error}") from None


def _told(errors: list[Any], subject: str, rules: SchemaRules) -> list[Violation]:
    """At most ten violations, and one for all nulls. Together they have every error's excuse."""
    nulls = [error for error in errors if _is_null(error)]
    by_place: dict[str, list[Any]] = {}
    for error in errors:
        if not _is_null(error):
            by_place.setdefault(_place(error), []).append(error)
    # Each place has a turn before any has a second.
    turns = sorted(
        ((turn, error) for alike in by_place.values() for turn, error in enumerate(alike)),
        key=lambda one: one[0],
    )
    others = [error for _, error in turns]
    told = [_violation(error, subject, rules) for error in others[:_SHOWN]]
    if rest := others[_SHOWN:]:
        told[-1] = told[-1]._replace(excuses=told[-1].excuses + _excuses(rest, rules))
    told = list({found[:2]: found for found in told}.values())
    return [*told, _nulls(nulls, subject, rules)] if nulls else told


def _place(error: Any) -> str:
    node = error.schema.node
    is_written = isinstance(node.value, dict) and error.validator in node.value
    return str(node.at(error.validator).place if is_written else node.place)


def _is_null(error: Any) -> bool:
    return bool(error.path) and error.instance is None and error.validator in ("type", "allOf")


def _nulls(errors: list[Any], subject: str, rules: SchemaRules) -> Violation:
    """One violation for all fields that are null, since servers send that for all that is unset."""
    fields: dict[str, str] = {}
    for error in errors:
        fields.setdefault(re.sub(r"\[\d+\]", "[]", error.json_path), error.json_path)
    paths = ", ".join(islice(fields.values(), _SHOWN))
    more = f" and {len(fields) - _SHOWN} more" if len(fields) > _SHOWN else ""
    needed = f"'{rules.nullable}: true'" if rules.nullable else "'null' among its types"
    message = f"{paths}{more}: null is not allowed; a field that may be null needs {needed}"
    return Violation(f"{subject} at {message}", _place(errors[0]), _excuses(errors, rules))


def _violation(whole: Any, subject: str, rules: SchemaRules) -> Violation:
    error: Any = best_match([whole])
    message = _message(error)
    if reasons := sorted({_message(reason) for reason in error.context}):
        message += f" ({'; '.join(reasons[:3])})"
    path = "" if error.json_path == "$" else f" at {error.json_path}"
    return Violation(f"{subject}{path}: {message}", _place(error), _excuses([whole], rules))


def _message(error: Any) -> str:
    """The library's message, with the value as JSON has it and a large one left out."""
    value = error.instance
    if isinstance(value, dict | list):
        shown = "the object" if isinstance(value, dict) else "the array"
    else:
        shown = json.dumps(value, ensure_ascii=False)
    rest = str(error.message).removeprefix(f"{value!r} ")
    return rest if rest == error.message else f"{shown} {rest}"


def _excuses(errors: Iterable[Any], rules: SchemaRules) -> tuple[Excuse, ...]:
    excuses = (one for error in errors for one in _excuse(error, rules))
    return tuple({repr(one): one for one in excuses}.values())


def _excuse(error: Any, rules: SchemaRules) -> tuple[Excuse, ...]:
    """What allows the value: a narrow change where there is one, or the keyword's removal."""
    node, keyword, value = error.schema.node, error.validator, error.instance
    if (
        value is None
        and rules.nullable
        and keyword in ("type", "enum", "discriminator", *_COMBINING)
    ):
        return updating(node, {rules.nullable: True})
    if error.context:
        branches = groupby(error.context, lambda inner: inner.relative_schema_path[0])
        return _excuses(min((list(errors) for _, errors in branches), key=_distance), rules)
    if keyword == NOTHING:
        return (Excuse(node.file, node.steps, True),)
    if isinstance(error, _Missing):
        return removing(node.at("required"), error.name)
    if keyword == "type" and value is None:
        if isinstance(stated := node.value["type"], list):
            return updating(node, {"type": ["null"]})
        update = {"type": [stated, "null"]}
        return (Excuse(node.file, node.steps, update, replaces=rules.has_strict_overlay),)
    if keyword == "enum" and not isinstance(value, dict | list):
        return updating(node, {"enum": [value]})
    if keyword == "additionalProperties":
        names = additional_names(value, error.schema)
        return tuple(e for name in names for e in updating(node, {"properties": {name: {}}}))
    keywords = (keyword, "oneOf", "anyOf") if keyword == "discriminator" else (keyword,)
    return tuple(e for one in keywords if one in node.value for e in removing(node.at(one)))


def _distance(errors: list[Any]) -> tuple[bool, int]:
    """How far a value is from one alternative. One of another type is the farthest."""
    return any(error.validator == "type" and not error.path for error in errors), len(errors)


@cache
def _validator(is_modern: bool) -> Any:
    """Swagger and OpenAPI 3.0 build on draft 4 of JSON Schema, and 3.1 on that of 2020."""
    base = dialect_with_patterns(Draft202012Validator if is_modern else Draft4Validator)
    keywords = {
        "allOf": _in_time(_all_of),
        "anyOf": _in_time(_unless_discriminated(base.VALIDATORS["anyOf"])),
        "oneOf": _in_time(_unless_discriminated(base.VALIDATORS["oneOf"])),
        "discriminator": _discriminator,
        "type": _type,
        "enum": base.VALIDATORS["enum"],
    }
    keywords = {name: _unless_nullable(keyword) for name, keyword in keywords.items()} | {
        "required": _required,
        "readOnly": partial(_one_way, "readOnly", "request"),
        "writeOnly": partial(_one_way, "writeOnly", "response"),
        "items": Draft202012Validator.VALIDATORS["items"],
        "multipleOf": _multiple_of,
        NOTHING: _nothing,
        FLAW: _flawed,
    }
    extend: Callable[..., Any] = validators.extend
    return extend(base, keywords)({}, format_checker=_FORMATS)


def _unless_nullable(check: Keyword) -> Keyword:
    """`nullable` is meant for the whole schema, though its letter binds only `type`."""

    def keyword(validator: Any, stated: Any, value: Any, schema: Schema) -> Any:
        is_allowed = value is None and schema.get("nullable") is True
        return () if is_allowed else check(validator, stated, value, schema)

    return keyword


def _in_time(check: Keyword) -> Keyword:
    def keyword(validator: Any, parts: Any, value: Any, schema: Schema) -> Any:
        if time.monotonic() > _progress.get().deadline:
            raise Flaw(f"{schema!r} ran past the limit of {show_duration(JUDGING_SECONDS)}")
        return check(validator, parts, value, schema)

    return keyword


def _unless_discriminated(check: Keyword) -> Keyword:
    def keyword(validator: Any, parts: Any, value: Any, schema: Schema) -> Any:
        is_chosen = "discriminator" in schema and _kind(schema["discriminator"], value) is not None
        return () if is_chosen else check(validator, parts, value, schema)

    return keyword


def _all_of(validator: Any, parts: Any, value: Any, schema: Schema) -> Any:
    for index, part in enumerate(parts):
        for error in validator.descend(value, part, schema_path=index):
            # It is this field that may be null, and not each use of the schema it refers to.
            if value is None and _progress.get().rules.nullable:
                yield ValidationError(error.message)
                return
            # One part may require what another declares to go only one way.
            if not (isinstance(error, _Missing) and _is_one_way(schema, *error.path, error.name)):
                yield error


def _kind(discriminator: Discriminator, value: Any) -> str | None:
    """The text of the discriminating property. None if it is a number that no mapping has."""
    kind = value.get(discriminator.name) if isinstance(value, dict) else None
    if not isinstance(kind, int | float):
        return kind if isinstance(kind, str) else ""
    text = json.dumps(kind)
    return text if text in discriminator.choices or discriminator.default is not None else None


def _discriminator(validator: Any, discriminator: Discriminator, value: Any, schema: Schema) -> Any:
    """Only the kinds of this schema can be chosen, and not any schema of the document."""
    (name, choices, default), choosing = discriminator, _progress.get().choosing
    if (kind := _kind(discriminator, value)) is None:
        return
    if (chosen := choices.get(kind, default)) is None:
        if "oneOf" in schema or "anyOf" in schema:
            yield ValidationError(f"{value!r} has no '{name}' that is one of {', '.join(choices)}")
    elif (key := (id(schema), id(value))) not in choosing:
        # The chosen schema often extends this one, which must not choose a second time.
        choosing.add(key)
        errors = list(validator.descend(value, chosen))
        choosing.remove(key)
        yield from errors


def _type(validator: Any, stated: Any, value: Any, _: Schema) -> Any:
    names = stated if isinstance(stated, list) else [stated]
    if not any(validator.is_type(value, name) for name in names):
        yield ValidationError(f"{value!r} is not of type {' or '.join(names)}")


def _required(_: Any, names: Any, value: Any, schema: Schema) -> Any:
    for name in names if isinstance(value, dict) else ():
        if name not in value and not _is_one_way(schema, name):
            error = _Missing(f"{name!r} is a required property")
            error.name = name
            yield error


def _is_one_way(schema: Schema, *path: str | int) -> bool:
    """Whether the property at this path is `readOnly` in a request or `writeOnly` in a response."""
    parts = schema.parts("allOf")
    for step in path:
        is_item = isinstance(step, int)
        inner = (p.get("items") if is_item else p.get("properties", {}).get(step) for p in parts)
        parts = [part for one in inner if isinstance(one, Schema) for part in one.parts("allOf")]
    return any(part.get(_progress.get().rules.one_way) is True for part in parts)


def _one_way(keyword: str, side: str, _: Any, is_set: Any, value: Any, schema: Schema) -> Any:
    """It concerns only the properties of a body. The value is not shown: it is often a password."""
    rules, whole, *_ = _progress.get()
    if is_set is True and keyword == rules.one_way and rules.forbids_one_way and value is not whole:
        yield ValidationError(f"it is {keyword}, and must not be in a {side}")


def _multiple_of(validator: Any, step: Any, value: Any, _: Schema) -> Any:
    """In binary fractions, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _nothing(validator: Any, stated: Any, value: Any, _: Schema) -> Any:
    yield ValidationError(f"{value!r} is not allowed, since the schema is false")


def _flawed(_: Any, flaw: str, value: Any, schema: Schema) -> Any:
    raise Flaw(flaw)
