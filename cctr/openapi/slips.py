"""Slips in a description that switch a check off: a key that is misspelt, misplaced or empty."""

from collections.abc import Iterator
from functools import cache

from cctr.model.spelling import Spellings
from cctr.openapi.files import Node

# The keys that lead to a check, for each kind of object.
OPERATION = frozenset({"parameters", "requestBody", "responses", "security"})
PARAMETER = frozenset({"required", "schema", "content"})
BODY = frozenset({"required", "content"})
RESPONSE = frozenset({"headers", "content"})
SWAGGER_RESPONSE = frozenset({"headers", "schema"})
SWAGGER_BODY = frozenset({"required", "schema"})
MEDIA = frozenset({"schema"})
SCHEMA = frozenset(
    {
        *("$ref", "type", "format", "enum", "pattern", "multipleOf", "allOf", "anyOf", "oneOf"),
        *("properties", "additionalProperties", "required", "minProperties", "maxProperties"),
        *("items", "minItems", "maxItems", "uniqueItems", "minLength", "maxLength"),
        *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "readOnly", "writeOnly"),
    }
)
# These say what a value must be, so wherever they stand, they are meant to be checked.
_SHAPING = {"$ref", "schema", "content", "type", "properties", "items"}


def slips_in(node: Node, checking: frozenset[str]) -> Iterator[str]:
    members = node.value if isinstance(node.value, dict) else {}
    for key, value in members.items():
        if key in checking:
            if value is None:
                yield f"{node.at(key).place} is empty; indent the lines that belong to it"
            # A parameter of Swagger's is its own schema, and may say that it is required.
            elif checking is SCHEMA and key == "required" and value is True and "in" not in members:
                yield f"{node.at(key).place} must list names, in the object that has the field"
        elif key in _SHAPING:
            yield f"{node.at(key).place} has no meaning in that place"
        elif near := _meant(key, checking):
            yield f"{node.at(key).place} has no meaning; did you mean '{near}'?"


@cache
def _meant(key: str, checking: frozenset[str]) -> str:
    return "" if key.startswith("x-") else next(iter(_spellings(checking).near(key)), "")


_spellings = cache(Spellings)
