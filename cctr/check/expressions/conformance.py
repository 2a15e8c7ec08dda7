"""Validate a value against a JSON Schema on disk.

A schema may refer to other files. Under an `$id`, an address on the same host stands for the file
that lies in the same place relative to this one.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, cast

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators
from jsonschema.exceptions import UnknownType
from referencing.exceptions import Unresolvable

from cctr.check.expressions.operators import calculate
from cctr.check.expressions.values import Wrong, bare, parse_json, show
from cctr.model.limits import DIGITS, REGEX_SECONDS, show_duration
from cctr.model.observation import Refused
from cctr.model.source import Invalid
from cctr.syntax.literals import split_schema_name
from cctr.syntax.schema_files import NOT_FOUND, SchemaFiles
from cctr.syntax.schema_patterns import dialect_name, dialect_with_patterns, pattern_finds

_SHOWN = 10
# The formats that a schema itself is held to. Only that of its patterns matters.
_FORMATS = FormatChecker([])
_DIALECTS = (
    "the dialects are drafts 3, 4, 6, 7, 2019-09 and 2020-12, as in "
    "http://json-schema.org/draft-07/schema# or https://json-schema.org/draft/2020-12/schema"
)
_SCHEMA_IN_DESCRIPTION = re.compile(r"^/(components/schemas|definitions)/[^/]|/schema(/|$)")
_SEVERAL_SCHEMAS = re.compile(r"/(definitions|\$defs|properties)")
_POINT_INTO_IT = "point to one schema in it, as in api.json#/components/schemas/Client"


@_FORMATS.checks("regex", raises=Invalid)
def _is_pattern(pattern: object) -> bool:
    if isinstance(pattern, str):
        pattern_finds(pattern, "")
    return True


class _Exact(Decimal):
    """A fraction, which is a multiple of another only if it truly is. Messages quote its `repr`."""

    def __repr__(self) -> str:
        return str(self)

    def __mod__(self, other: Any) -> Any:
        return calculate("%", self, other)

    def __rmod__(self, other: Any) -> Any:
        return calculate("%", other, self)


class _Whole(float):
    """A number like 1.0, which is an integer from draft 6 on and not before."""

    def __mod__(self, other: Any) -> Any:
        return int(self) % other


def _plain(value: Any, whole: Callable[[int], Any]) -> Any:
    value = bare(value)
    if isinstance(value, list):
        return [_plain(item, whole) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, whole) for key, item in value.items()}
    if isinstance(value, Fraction):
        value = Decimal(value.numerator) / value.denominator
    if not isinstance(value, Decimal):
        return value
    if value.adjusted() >= DIGITS or value != value.to_integral_value():
        return _Exact(value)
    has_point = value.as_tuple().exponent != 0
    return whole(int(value)) if has_point and abs(value) <= 2**53 else int(value)


def _is_description(document: Any) -> bool:
    return isinstance(document, dict) and any(
        not isinstance(document.get(key, {}), dict) for key in ("openapi", "swagger")
    )


def _dialect(schema: Any, default: Any, name: str) -> Any:
    if not isinstance(schema, dict) or "$schema" not in schema:
        return default
    with suppress(ValueError):
        if found := validators.validator_for({"$schema": str(schema["$schema"])}, cast(Any, None)):
            return found
    raise Wrong(f"{name} has the unknown dialect {show(schema['$schema'])}", _DIALECTS)


def _check(schema: Any, dialect: Any, name: str) -> None:
    try:
        dialect.check_schema(schema, format_checker=_FORMATS)
    except SchemaError as error:
        raise Wrong(f"{name} is not a JSON Schema: {error.message}") from None


class _Loaded(NamedTuple):
    """A validator, and the text of each file that went into it, or None if it was unreadable."""

    validator: Any
    texts: dict[str, str | None]


class _Loader:
    def __init__(self, read: Callable[[str], str]) -> None:
        self.read = read
        self.texts: dict[str, str | None] = {}
        self.dialect: Any = None
        self.descriptions: list[Any] = []

    def document(self, path: str) -> Any:
        name = os.path.basename(path)
        self.texts[path] = None
        self.texts[path] = text = self.read(path)
        try:
            document = _plain(parse_json(text), int)
        except ValueError as error:
            raise Wrong(f"{name} is not a JSON Schema: {error}") from None
        dialect = _dialect(document, self.dialect or Draft202012Validator, name)
        self.dialect = self.dialect or dialect
        if _is_description(document):
            self.descriptions.append(document)
        else:
            _check(document, dialect, name)
        return document

    def load(self, path: str, fragment: str) -> _Loaded:
        name = os.path.basename(path)
        files = SchemaFiles(path, self.document)
        is_astray = self.descriptions and not _SCHEMA_IN_DESCRIPTION.search(fragment)
        if fragment and (is_astray or _SEVERAL_SCHEMAS.fullmatch(fragment)):
            raise Wrong(f"{name}#{fragment} is not one schema", _POINT_INTO_IT)
        checked, naming_a_dialect = set(), []
        for schema, reference in files.parts(fragment):
            dialect = _dialect(schema, self.dialect, name)
            if isinstance(schema, dict) and "$schema" in schema:
                naming_a_dialect.append((schema, dialect))
            if any(schema is description for description in self.descriptions):
                shown = name if schema is files.root.contents else reference
                raise Wrong(f"{shown} is an OpenAPI description, not a schema", _POINT_INTO_IT)
            # What a pointer leads to may lie where the check of its file did not look.
            if reference and (fragment or self.descriptions) and id(schema) not in checked:
                checked.add(id(schema))
                _check(schema, dialect, reference.replace(files.address, name))
        for schema, dialect in naming_a_dialect:
            schema["$schema"] = dialect_name(dialect_with_patterns(dialect))
        start = {"$ref": f"{files.address}#{fragment}"}
        validator = dialect_with_patterns(self.dialect)(start, registry=files.registry)
        return _Loaded(validator, self.texts)


_LOADED: dict[str, _Loaded] = {}


def _validator(schema: str, read: Callable[[str], str]) -> Any:
    def text_of(path: str) -> str | None:
        with suppress(Refused, OSError, LookupError):
            return read(path)
        return None

    known = _LOADED.get(schema)
    if not known or any(text_of(path) != text for path, text in list(known.texts.items())):
        known = _LOADED[schema] = _Loader(read).load(*split_schema_name(schema))
    return known.validator


def violations(value: Any, schema: str, read: Callable[[str], str]) -> list[str]:
    """The ways in which a value breaks a schema, named by a path and perhaps a `#/pointer`."""
    name = os.path.basename(split_schema_name(schema)[0])
    try:
        errors = _validator(schema, read).iter_errors(_plain(value, _Whole))
        return [f"at {error.json_path}: {error.message}" for error in islice(errors, _SHOWN)]
    except Invalid as invalid:
        raise Wrong(invalid.message) from None
    except (TimeoutError, MemoryError):
        limit = show_duration(REGEX_SECONDS)
        raise Wrong(f"a pattern of {name} ran past the limit of {limit}") from None
    except Unresolvable as error:
        raise _unreadable(error, name) from None
    except (UnknownType, *NOT_FOUND):
        raise Wrong(f"{name} refers to something that is not a JSON Schema") from None
    except ArithmeticError:
        raise Wrong(f"a number is too large for {name} to be checked") from None


def _unreadable(error: Unresolvable, name: str) -> Wrong:
    cause: BaseException | None = error
    while cause and not isinstance(cause, Wrong):
        cause = cause.__cause__
    if isinstance(cause, Wrong):
        return cause
    if error.ref.startswith("/") and hasattr(error, "resource"):
        return Wrong(f"{name} has nothing at #{error.ref}")
    detail = "a schema may refer to files beside it, and nothing is fetched"
    return Wrong(f"{name} refers to {show(error.ref)}, which cannot be read", detail)
