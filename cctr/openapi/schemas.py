"""Turn the schemas of a description into ones that a validator can follow.

A `$ref` is replaced by its target, so a schema that refers to itself contains itself.
"""

import re
import threading
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from cctr.openapi import idle_keys
from cctr.openapi.documents import ApiNode, Documents, Flaw, Steps
from cctr.openapi.idle_keys import Unchecked
from cctr.syntax.schema_patterns import is_ecma_262

_ONE = {
    *("items", "additionalProperties", "not", "if", "then", "else", "contains"),
    *("propertyNames", "unevaluatedItems", "unevaluatedProperties"),
}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
# These would make the validator look for another dialect or another document.
_DROPPED = {"$schema", "$id", "id", "$ref", "$dynamicRef", "discriminator", *idle_keys.OBSOLETE}
# Where these are false, the validator names all that is too much at once.
_CLOSING = {"additionalProperties", "unevaluatedProperties", "unevaluatedItems", "items"}

# The keyword of a schema that cannot be read. It matters only to a value that reaches it.
FLAW = "x-cctr-flaw"
# The keyword of the schema `false`.
NOTHING = "x-cctr-nothing"


class Schema(dict[str, Any]):
    """A schema that knows its place in the description."""

    def __init__(self, node: ApiNode) -> None:
        self.node = node

    def __repr__(self) -> str:
        return self.node.place

    def parts(self, *keywords: str) -> list["Schema"]:
        """Itself, and all that it is combined with by these keywords."""
        found = [self]
        for schema in found:
            for part in (part for keyword in keywords for part in schema.get(keyword, ())):
                if isinstance(part, Schema) and all(part is not other for other in found):
                    found.append(part)
        return found

    def stated(self, keyword: str) -> list[Any]:
        """What it or any of its alternatives says under that keyword."""
        return [part[keyword] for part in self.parts("allOf", "anyOf", "oneOf") if keyword in part]


class Discriminator(NamedTuple):
    """The property that tells a schema's kinds apart, and the schema for each of its values."""

    name: str
    choices: dict[str, Schema]
    default: Schema | None


class Schemas:
    """The schemas of one description, each made once. What they leave unchecked joins `remarks`."""

    def __init__(self, documents: Documents, version: str, remarks: set[Unchecked]) -> None:
        self._documents = documents
        self._remarks = remarks
        self._version = version
        self._is_modern = version >= "3.1"
        self._known: dict[tuple[str, Steps], Schema] = {}
        self._empty: list[Schema] = []
        self._lock = threading.Lock()

    def of(self, node: ApiNode) -> Schema:
        with self._lock:
            schema = self._schema(node)
            while self._empty:
                self._fill(self._empty.pop())
            return schema

    def _schema(self, node: ApiNode) -> Schema:
        """It is filled later, since a chain of references may be longer than the stack allows."""
        place = node.file, node.steps
        if place not in self._known:
            self._known[place] = Schema(node)
            self._empty.append(self._known[place])
        return self._known[place]

    def _fill(self, schema: Schema) -> None:
        try:
            if schema.node.value is False:
                schema[NOTHING] = True
            elif schema.node.value is not True and schema.node.value is not None:
                schema.update(self._keywords(schema.node))
        except Flaw as flaw:
            schema[FLAW] = str(flaw)

    def _keywords(self, node: ApiNode) -> dict[str, Any]:
        members = node.members()
        self._proofread(node)
        reference = members.get("$ref") or members.get("$dynamicRef")
        if reference and not self._is_modern:
            members = {key: members[key] for key in members.keys() & idle_keys.BESIDE_A_REF}
        keywords = {k: self._value(k, child) for k, child in members.items() if k not in _DROPPED}
        if reference:
            target = self._schema(self._documents.target(reference))
            keywords["allOf"] = [target, *keywords.get("allOf", ())]
        if "discriminator" in members and (discriminator := self._discriminator(node)):
            keywords["discriminator"] = discriminator
        if keywords.get("x-nullable") is True:
            keywords["nullable"] = True
        if self._is_modern:
            keywords.pop("nullable", None)
        if keywords.get("type") == "file":
            keywords |= {"type": "string", "format": "binary"}
        # Swagger's parameters are their own schemas, and there the word has another meaning.
        if isinstance(keywords.get("required"), bool):
            del keywords["required"]
        return keywords

    def _proofread(self, node: ApiNode) -> None:
        self._remarks.update(idle_keys.slips_in(node, idle_keys.SCHEMA))
        self._remarks.update(idle_keys.ignored_keywords(node, self._version))
        if isinstance(pattern := node.value.get("pattern"), str) and not is_ecma_262(pattern):
            message = f"{node.at('pattern').place} is not a pattern of ECMA-262"
            self._remarks.add(Unchecked(message, "it is read as a pattern of 'matches' is"))

    def _value(self, keyword: str, node: ApiNode) -> Any:
        if keyword in _ONE:
            return False if node.value is False and keyword in _CLOSING else self._schema(node)
        if keyword in _LISTED:
            return [self._schema(element) for element in node.elements()]
        if keyword in _NAMED:
            return {name: self._schema(member) for name, member in node.members().items()}
        if keyword in ("enum", "required") and not isinstance(node.value, list | bool):
            raise node.flaw("is not an array")
        return node.value

    def _discriminator(self, owner: ApiNode) -> Discriminator | None:
        """Swagger gives only the property's name, and OpenAPI an object."""
        node = owner.at("discriminator")
        if node.value is None:
            return None
        alternatives = owner.at("oneOf").elements() or owner.at("anyOf").elements()
        references = [alternative.at("$ref") for alternative in alternatives]
        if not all(reference.value for reference in references):
            return None
        named = {ref.text().rpartition("/")[2]: self._documents.target(ref) for ref in references}
        named = named or self._heirs(owner)
        default = None
        if isinstance(node.value, dict):
            if (fallback := node.at("defaultMapping")).value is not None:
                default = self._schema(self._mapped(fallback, named))
            named |= {
                kind: self._mapped(reference, named)
                for kind, reference in node.at("mapping").members().items()
            }
            node = node.at("propertyName")
        choices = {kind: self._schema(one) for kind, one in named.items()}
        return Discriminator(node.text(), choices, default)

    def _mapped(self, reference: ApiNode, named: dict[str, ApiNode]) -> ApiNode:
        """A mapping gives a reference, or only a schema's name."""
        if reference.text() in named:
            return named[reference.text()]
        if re.fullmatch(r"[\w-]+", reference.text()):
            reference = reference._replace(value=f"#/components/schemas/{reference.value}")
        return self._documents.target(reference)

    def _heirs(self, owner: ApiNode) -> dict[str, ApiNode]:
        """The schemas beside this one that extend it, at first hand or through others."""
        if owner.steps[:-1] not in (("definitions",), ("components", "schemas")):
            return {}
        beside = ApiNode("/".join(["#", *map(str, owner.steps[:-1])]), owner.file)
        extending = defaultdict(list)
        for name, node in self._documents.target(beside).members().items():
            with suppress(Flaw):
                for part in node.at("allOf").elements():
                    if part.at("$ref").value:
                        extending[self._documents.target(part.at("$ref")).place].append(
                            (name, node)
                        )
        heirs = extending.pop(owner.place, [])
        for _, heir in heirs:
            heirs += extending.pop(heir.place, [])
        return dict(heirs)
