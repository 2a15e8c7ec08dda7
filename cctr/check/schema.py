"""Validate a value against a JSON Schema on disk. Nothing is ever fetched."""

import os
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from cctr.check.operations import matches
from cctr.check.values import Wrong, bare, parse_json, show
from cctr.model.limits import DIGITS

_SHOWN = 10


class _Number(Decimal):
    def __repr__(self) -> str:
        return str(self)


def _plain(value: Any) -> Any:
    """JSON Schema calls 1.0 an integer, and its messages quote values by `repr`."""
    value = bare(value)
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Fraction):
        value = Decimal(value.numerator) / value.denominator
    if isinstance(value, Decimal):
        whole = value.adjusted() < DIGITS and value == value.to_integral_value()
        return int(value) if whole else _Number(value)
    return value


def _timed_pattern(validator: Any, pattern: str, value: Any, _: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not matches(value, pattern):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


@lru_cache(maxsize=64)
def _load(text: str, name: str) -> tuple[Any, Resource[Any]]:
    try:
        schema = _plain(parse_json(text))
        # Left in, `$schema` would switch back to the validator whose patterns have no time limit.
        dialect = str(schema.pop("$schema", "")) if isinstance(schema, dict) else ""
        base = validators.validator_for({"$schema": dialect}, Draft202012Validator)
        base.check_schema(schema)
    except (ValueError, SchemaError) as error:
        raise Wrong(f"{name} is not a JSON Schema: {getattr(error, 'message', error)}") from None
    resource = specification_with(dialect, DRAFT202012).create_resource(schema)
    extend: Callable[..., Any] = validators.extend
    return extend(base, {"pattern": _timed_pattern}), resource


def violations(value: Any, path: str, read: Callable[[str], str]) -> list[str]:
    def retrieve(uri: str) -> Resource[Any]:
        parts = urlsplit(uri)
        if parts.scheme != "file" or parts.netloc:
            raise LookupError(uri)
        return _load(read(unquote(parts.path)), uri)[1]

    name = os.path.basename(path)
    validator, resource = _load(read(path), name)
    root = Path(os.path.abspath(path)).as_uri()
    # Type checkers do not see the keyword that attrs makes of a private field.
    registry = cast(Any, Registry)(retrieve=retrieve).with_resource(root, resource)
    try:
        errors = validator({"$ref": root}, registry=registry).iter_errors(_plain(value))
        return [f"at {error.json_path}: {error.message}" for error in islice(errors, _SHOWN)]
    except Unresolvable as error:
        detail = "a schema may refer to files beside it, and nothing is fetched"
        raise Wrong(f"{name} refers to {show(error.ref)}, which cannot be read", detail) from None
    except ArithmeticError:
        raise Wrong(f"a number is too large for {name} to be checked") from None
