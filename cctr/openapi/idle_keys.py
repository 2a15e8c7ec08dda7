"""The parts of a description that look like a check and are not checked."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cctr.model.spelling import Spellings
from cctr.openapi.documents import ApiNode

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
# Keywords of JSON Schema that only OpenAPI 3.1 and later have, and those that no version has.
_MODERN = {
    *("const", "contains", "minContains", "maxContains", "prefixItems", "propertyNames"),
    *("if", "then", "else", "dependentRequired", "dependentSchemas"),
    *("unevaluatedItems", "unevaluatedProperties"),
}
OBSOLETE = {"dependencies", "additionalItems", "$recursiveRef"}
# Before 3.1 all that stands beside a `$ref` is void, but authors write these there and mean them.
BESIDE_A_REF = {"nullable", "x-nullable", "readOnly", "writeOnly"}
_CHECKING = SCHEMA | _MODERN | OBSOLETE | {"not", "patternProperties", "discriminator"}
_UNCHECKED_FORMATS = (
    *("time", "duration", "hostname", "idn-hostname", "idn-email", "regex", "byte"),
    *("uri", "uri-reference", "uri-template", "iri", "iri-reference"),
    *("json-pointer", "relative-json-pointer"),
)


class Unchecked(NamedTuple):
    """A remark that something is not checked. It `is_slip` if a key is misspelt or misplaced."""

    message: str
    hint: str = ""
    is_slip: bool = False


def slips_in(node: ApiNode, checking: frozenset[str]) -> Iterator[Unchecked]:
    """The keys of an object that switch a check off by being misspelt, misplaced or empty."""
    members = node.value if isinstance(node.value, dict) else {}
    for key, value in members.items():
        if problem := _slip(key, value, checking, "in" in members):
            hint = "it checks nothing; if that is meant, begin its name with 'x-'"
            yield Unchecked(f"{node.at(key).place} {problem}", hint, is_slip=True)


def _slip(key: str, value: object, checking: frozenset[str], is_parameter: bool) -> str:
    if key in checking:
        if value is None:
            return "is empty; indent the lines that belong to it"
        # A parameter of Swagger's is its own schema, and may say that it is required.
        if checking is SCHEMA and key == "required" and value is True and not is_parameter:
            return "must list names, in the object that has the field"
        return ""
    if key in _SHAPING:
        return "has no meaning in that place"
    near = _meant(key, checking)
    return near and f"has no meaning; did you mean '{near}'?"


@cache
def _meant(key: str, checking: frozenset[str]) -> str:
    return "" if key.startswith("x-") else next(iter(_spellings(checking).near(key)), "")


_spellings = cache(Spellings)


def beside_reference(node: ApiNode, checking: frozenset[str], hint: str) -> Iterator[Unchecked]:
    """The keys that would check something, if they did not stand beside a `$ref`."""
    keys = [key for key in node.value if key in checking and key != "$ref"]
    if keys and "$ref" in node.value:
        listed = ", ".join(f"'{key}'" for key in keys)
        yield Unchecked(f"{node.place} has {listed} beside a $ref, where it is not checked", hint)


def ignored_keywords(node: ApiNode, version: str) -> Iterator[Unchecked]:
    """The keywords of a schema that its version, or cctr, does not check."""
    keywords, is_modern = node.value, version >= "3.1"
    if "$ref" in keywords and not is_modern:
        hint = "before OpenAPI 3.1, put the $ref and those keys into an 'allOf'"
        yield from beside_reference(node, _CHECKING - BESIDE_A_REF, hint)
        return
    for key, value in keywords.items():
        is_bound = key in ("exclusiveMinimum", "exclusiveMaximum") and not isinstance(value, bool)
        if key in OBSOLETE or (not is_modern and (key in _MODERN or is_bound)):
            hint = "write an 'enum' of one value" if key == "const" else ""
            message = f"is not checked, since version {version} has no such keyword"
            yield Unchecked(f"{node.at(key).place} {message}", hint)
    if "$dynamicRef" in keywords:
        yield Unchecked(f"{node.at('$dynamicRef').place} is checked only as a $ref would be")
    if keywords.get("format") in _UNCHECKED_FORMATS:
        yield Unchecked(f"the format '{keywords['format']}' is not checked")
