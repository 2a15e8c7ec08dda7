"""Turn the schemas of a description into ones that a validator can follow.

A `$ref` is replaced by its target, so a schema that refers to itself contains itself.
"""

import re
import threading
from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from cctr.openapi.files import Files, Flaw, Node
from cctr.openapi.slips import SCHEMA, slips_in

_ONE = {
    *("items", "additionalProperties", "not", "if", "then", "else", "contains"),
    *("propertyNames", "unevaluatedItems", "unevaluatedProperties"),
}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
# These would make the validator look for another dialect or another document.
_DROPPED = {"$schema", "$id", "id", "$ref", "$dynamicRef", "discriminator"}
# Draft 4 has these, and no version of a description does.
_DROPPED |= {"dependencies", "additionalItems"}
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
    """The property that tells a schema's kinds apart, and the schema for each of its values."""

    name: str
    choices: dict[str, Schema]


class Schemas:
    def __init__(self, files: Files, version: str, slips: set[str]) -> None:
        self._files = files
        self._slips = slips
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
        self._slips.update(slips_in(node, SCHEMA))
        reference = members.get("$ref") or members.get("$dynamicRef")
        if reference and not self._is_modern:
            members = {key: members[key] for key in members.keys() & _BESIDE_A_REF}
        keywords = {k: self._value(k, child) for k, child in members.items() if k not in _DROPPED}
        if reference:
            target = self._part(self._files.target(reference))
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

    def _discriminator(self, owner: Node) -> Discriminator | None:
        """Swagger gives only the property's name, and OpenAPI an object."""
        node = owner.at("discriminator")
        if node.value is None:
            return None
        alternatives = owner.at("oneOf").elements() or owner.at("anyOf").elements()
        references = [alternative.at("$ref") for alternative in alternatives]
        if not all(reference.value for reference in references):
            return None
        named = {ref.text().rpartition("/")[2]: self._files.target(ref) for ref in references}
        named = named or self._heirs(owner)
        if isinstance(node.value, dict):
            named |= {
                kind: self._mapped(reference, named)
                for kind, reference in node.at("mapping").members().items()
            }
            node = node.at("propertyName")
        return Discriminator(node.text(), {kind: self._schema(one) for kind, one in named.items()})

    def _mapped(self, reference: Node, named: dict[str, Node]) -> Node:
        """A mapping gives a reference, or only a schema's name."""
        if reference.text() in named:
            return named[reference.text()]
        if re.fullmatch(r"[\w-]+", reference.text()):
            reference = reference._replace(value=f"#/components/schemas/{reference.value}")
        return self._files.target(reference)

    def _heirs(self, owner: Node) -> dict[str, Node]:
        """The schemas beside this one that extend it, at first hand or through others."""
        beside = owner.pointer.rpartition("/")[0]
        if beside not in ("/definitions", "/components/schemas"):
            return {}
        extending = defaultdict(list)
        for name, node in self._files.target(Node(f"#{beside}", owner.file)).members().items():
            with suppress(Flaw):
                for part in node.at("allOf").elements():
                    extending[part.at("$ref").text()].append((name, node))
        heirs = extending.pop(f"#{owner.pointer}", [])
        for _, heir in heirs:
            heirs += extending.pop(f"#{heir.pointer}", [])
        return dict(heirs)
