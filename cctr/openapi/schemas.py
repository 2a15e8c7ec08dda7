"""Turn the schemas of a description into ones that a validator can follow.

A `$ref` is replaced by its target, so a schema that refers to itself contains itself.
"""

import threading
from typing import Any, NamedTuple

from cctr.openapi.files import Files, Flaw, Node

_ONE = {
    *("items", "additionalProperties", "not", "if", "then", "else", "contains"),
    *("propertyNames", "unevaluatedItems", "unevaluatedProperties"),
}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
# These would make the validator look for another dialect or another document.
_DROPPED = {"$schema", "$id", "id", "$ref", "$dynamicRef", "discriminator"}
# Before 3.1 all that stands beside a `$ref` is void, but authors write these there and mean them.
_BESIDE_A_REF = {"nullable", "x-nullable", "readOnly", "writeOnly"}

# The keyword of a schema that cannot be read. It matters only to a value that reaches it.
FLAW = "x-cctr-flaw"


class Schema(dict[str, Any]):
    """A schema that knows its place in the description."""

    def __init__(self, place: str) -> None:
        self.place = place

    def __repr__(self) -> str:
        return self.place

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
    """The property that tells the alternatives apart, and the schema for each of its values."""

    name: str
    choices: dict[str, Schema]


class Schemas:
    def __init__(self, files: Files, version: str) -> None:
        self._files = files
        self._is_modern = version == "3.1"
        self._known: dict[str, Schema] = {}
        self._empty: list[tuple[Schema, Node]] = []
        self._lock = threading.Lock()

    def of(self, node: Node) -> Schema:
        with self._lock:
            schema = self._schema(node)
            while self._empty:
                self._fill(*self._empty.pop())
            return schema

    def _schema(self, node: Node) -> Schema:
        """It is filled later, since a chain of references may be longer than the stack allows."""
        if node.place not in self._known:
            self._known[node.place] = Schema(node.place)
            self._empty.append((self._known[node.place], node))
        return self._known[node.place]

    def _part(self, node: Node) -> Schema | bool:
        return node.value if isinstance(node.value, bool) else self._schema(node)

    def _fill(self, schema: Schema, node: Node) -> None:
        try:
            if isinstance(node.value, bool):
                schema["allOf"] = [node.value]
            else:
                schema.update(self._keywords(node))
        except Flaw as flaw:
            schema[FLAW] = str(flaw)

    def _keywords(self, node: Node) -> dict[str, Any]:
        members = node.members()
        reference = members.get("$ref") or members.get("$dynamicRef")
        if reference and not self._is_modern:
            members = {key: members[key] for key in members.keys() & _BESIDE_A_REF}
        keywords = {k: self._value(k, child) for k, child in members.items() if k not in _DROPPED}
        if reference:
            target = self._part(self._files.target(reference))
            keywords["allOf"] = [target, *keywords.get("allOf", ())]
        if discriminator := self._discriminator(members):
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

    def _value(self, keyword: str, node: Node) -> Any:
        if keyword in _ONE:
            return self._part(node)
        if keyword in _LISTED:
            return [self._part(element) for element in node.elements()]
        if keyword in _NAMED:
            return {name: self._part(member) for name, member in node.members().items()}
        if keyword in ("enum", "required") and not isinstance(node.value, list | bool):
            raise node.flaw("is not an array")
        return node.value

    def _discriminator(self, members: dict[str, Node]) -> Discriminator | None:
        node, alternatives = (
            members.get("discriminator"),
            members.get("oneOf") or members.get("anyOf"),
        )
        if not (node and alternatives and isinstance(node.value, dict)):
            return None
        references = [alternative.at("$ref") for alternative in alternatives.elements()]
        if not all(reference.value for reference in references):
            return None
        named = {reference.text().rpartition("/")[2]: reference for reference in references}
        choices = {
            kind: self._schema(self._files.target(named.get(reference.text(), reference)))
            for kind, reference in (named | node.at("mapping").members()).items()
        }
        return Discriminator(node.at("propertyName").text(), choices)
