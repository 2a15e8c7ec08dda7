"""Find the files and parts that a JSON Schema refers to. Nothing is ever fetched."""

import json
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import unquote, urljoin, urlsplit

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from cctr.model.observation import Refused
from cctr.syntax.literals import split_schema_name

_NAMED = "properties patternProperties definitions $defs dependencies dependentSchemas"
_NESTED = """additionalItems additionalProperties allOf anyOf contains disallow else extends if
    items not oneOf prefixItems propertyNames then type unevaluatedItems unevaluatedProperties"""
# What `referencing` raises for a pointer into the wrong kind of value, or a URL that is none.
NOT_FOUND = (Unresolvable, AttributeError, LookupError, TypeError, ValueError)


class Subschema(NamedTuple):
    """A schema that validation can reach, by `reference` unless it is written in place."""

    contents: Any
    reference: str


class SchemaFiles:
    """A schema file and those that it refers to, each read once by `load`.

    `address` is the URI by which `registry` knows the first file.
    """

    def __init__(self, path: str, load: Callable[[str], Any]) -> None:
        self._path = path
        self._load = load
        self._resources: dict[str, Resource[Any]] = {}
        self._homes: dict[str, str] = {}
        self._specification = DRAFT202012
        self._uri = uri = Path(os.path.abspath(path)).as_uri()
        self.root = self._resource(path, uri)
        self._specification = self._specification_of(self.root.contents)
        self.address = urljoin(uri, self.root.id() or "")
        # Type checkers do not see the keyword that attrs makes of a private field.
        registry = cast(Any, Registry)(retrieve=self._retrieve)
        self.registry = registry.with_resources([(uri, self.root), (self.address, self.root)])

    def parts(self, fragment: str = "") -> Iterator[Subschema]:
        """Every reachable schema. A reference that leads nowhere is passed over."""
        seen: set[int] = set()
        start = {"$ref": f"{self.address}#{fragment}"}
        stack = [(start, self.registry.resolver(), "")]
        while stack:
            schema, resolver, reference = stack.pop()
            yield Subschema(schema, reference)
            if not isinstance(schema, dict) or id(schema) in seen:
                continue
            seen.add(id(schema))
            for target in (schema.get("$ref"), schema.get("$dynamicRef")):
                with suppress(*NOT_FOUND):
                    if isinstance(target, str):
                        found = resolver.lookup(target)
                        stack.append((found.contents, found.resolver, target))
            for inner in _subschemas(schema):
                with suppress(*NOT_FOUND):
                    resource = self._specification_of(inner).create_resource(inner)
                    stack.append((inner, resolver.in_subresource(resource), ""))

    def _specification_of(self, schema: Any) -> Any:
        dialect = schema.get("$schema", "") if isinstance(schema, dict) else ""
        return specification_with(str(dialect), self._specification)

    def _resource(self, path: str, uri: str) -> Resource[Any]:
        if path not in self._resources:
            contents = self._load(path)
            self._resources[path] = self._specification_of(contents).create_resource(contents)
        resource = self._resources[path]
        self._homes.setdefault(urljoin(uri, resource.id() or ""), path)
        return resource

    def _retrieve(self, uri: str) -> Resource[Any]:
        return self._resource(os.path.normpath(self._locate(uri)), uri)

    def _locate(self, uri: str) -> str:
        """The file for an address. Files lie as addresses do, whatever host an `$id` names."""
        wanted = urlsplit(uri)
        if not wanted.scheme and not wanted.netloc:
            return os.path.join(os.path.dirname(self._path), unquote(wanted.path))
        for address, path in (*self._homes.items(), (self._uri, self._path)):
            home = urlsplit(address)
            if home[:2] == wanted[:2] and wanted.path.startswith("/"):
                step = posixpath.relpath(wanted.path, posixpath.dirname(home.path) or "/")
                return os.path.join(os.path.dirname(path), unquote(step))
        raise LookupError(uri)


def _subschemas(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    values = [schema.get(keyword) for keyword in _NESTED.split()]
    for keyword in _NAMED.split():
        values += schema[keyword].values() if isinstance(schema.get(keyword), dict) else ()
    for value in values:
        items = value if isinstance(value, list) else [value]
        yield from (item for item in items if isinstance(item, dict))


def files_of(schema: str, read: Callable[[str], str]) -> list[str]:
    """The files that could be read, of this `file` or `file#/pointer` and all that it refers to."""
    path, fragment = split_schema_name(schema)
    found = []

    def load(path: str) -> Any:
        text = read(path)
        found.append(path)
        return json.loads(text.removeprefix("\ufeff"), parse_int=str)

    with suppress(OSError, Refused, RecursionError, *NOT_FOUND):
        list(SchemaFiles(path, load).parts(fragment))
    return list(dict.fromkeys(found))
