"""The documents that make up a description, the places in them, and the references between them."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from cctr.model.limits import MIB, show_size
from cctr.model.source import Span
from cctr.openapi.yaml_text import parse_yaml

DESCRIPTION_BYTES = 32 * MIB

# Gives the bytes of a file, or of the description's own URL. Raises OSError.
Read = Callable[[str], bytes]
# The keys and indexes that lead from the top of a document to a value.
Steps = tuple[str | int, ...]


class Flaw(Exception):
    """The description, or the part of it that is needed, cannot be used.

    A flaw of its overlay has the `span` of the line that is to blame.
    """

    def __init__(self, problem: str, span: Span | None = None) -> None:
        super().__init__(f"{span.path}:{span.line}: {problem}" if span else problem)
        self.problem, self.span = problem, span


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class ApiNode(NamedTuple):
    """A value of the description and its place. One that is absent has the value None."""

    value: Any
    file: str
    steps: Steps = ()

    @property
    def place(self) -> str:
        escaped = (str(step).replace("~", "~0").replace("/", "~1") for step in self.steps)
        return "/".join([f"{self.file}#", *escaped])

    def at(self, key: str | int) -> "ApiNode":
        value = self.value[key] if isinstance(key, int) else self._as(dict).get(key)
        return ApiNode(value, self.file, (*self.steps, key))

    def members(self) -> dict[str, "ApiNode"]:
        return {key: self.at(key) for key in self._as(dict)}

    def elements(self) -> list["ApiNode"]:
        return [self.at(index) for index in range(len(self._as(list)))]

    def text(self) -> str:
        return str(self._as(str))

    def flaw(self, what: str) -> Flaw:
        return Flaw(f"{self.place} {what}")

    def _as(self, kind: type) -> Any:
        if isinstance(self.value, kind):
            return self.value
        if self.value is None:
            return kind()
        names: dict[type, str] = {dict: "an object", list: "an array", str: "a string"}
        raise self.flaw(f"is not {names[kind]}")


class Documents:
    """The first document, `top`, and the files that it refers to, each read when it is needed."""

    def __init__(self, top: ApiNode, read: Read) -> None:
        self.top = top
        self._read = read
        self._roots = {top.file: top}
        self._by_uri: dict[str, dict[str, ApiNode]] = {}

    def resolved(self, node: ApiNode) -> ApiNode:
        """What the node stands for, if it is a `$ref`."""
        passed = set()
        while isinstance(node.value, dict) and "$ref" in node.value:
            if node[1:] in passed:
                raise node.flaw("refers to nothing but itself")
            passed.add(node[1:])
            node = self.target(node.at("$ref"))
        return node

    def target(self, reference: ApiNode) -> ApiNode:
        """The value that a reference names."""
        address, _, fragment = reference.text().partition("#")
        root = self._root(reference.file)
        base, enclosing = _base(root, reference.steps[:-1])
        if not address:
            # Within a schema that has an `$id`, authors still point from the top of the file.
            starts = [enclosing, root]
        elif identified := self._identified(_joined(base, address), root):
            starts = [identified]
        else:
            starts = [self._root(_file_of(reference))]
        for start in starts:
            if (node := _pointed_at(start, unquote(fragment))).value is not None:
                return node
        raise reference.flaw(f"refers to {reference.value}, which does not exist")

    def _root(self, location: str) -> ApiNode:
        if location not in self._roots:
            self._roots[location] = read_document(location, self._read)
        return self._roots[location]

    def _identified(self, uri: str, near: ApiNode) -> ApiNode | None:
        """What has this URI as its `$id` or `$self`, in that document or the first one."""
        for root in (near, self.top):
            if root.file not in self._by_uri:
                named = [root, *_objects_with("$id", root)]
                self._by_uri[root.file] = {_base(root, node.steps)[0]: node for node in named}
            if uri in self._by_uri[root.file]:
                return self._by_uri[root.file][uri]
        return None


def read_document(location: str, read: Read) -> ApiNode:
    try:
        return ApiNode(parse_document(read(location)), location)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Flaw(f"{location} cannot be read: {reason}") from None


# Many suites name one file, and nothing changes what was parsed.
@lru_cache(maxsize=4)
def parse_document(content: bytes) -> Any:
    """The value of JSON or YAML. Raises ValueError."""
    if len(content) > DESCRIPTION_BYTES:
        raise ValueError(f"it is larger than the limit of {show_size(DESCRIPTION_BYTES)}")
    # JSON is YAML too, but its own parser is thirty times as fast.
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return parse_yaml(content)


def _base(root: ApiNode, steps: Steps) -> tuple[str, ApiNode]:
    """The URI that references at this place count from, and the object that has that URI."""
    uri = root.file if is_url(root.file) else f"file://{quote(os.path.abspath(root.file))}"
    value, enclosing = root.value, root
    for depth in range(len(steps) + 1):
        value = value[steps[depth - 1]] if depth else value
        own = value.get("$id", None if depth else value.get("$self")) if type(value) is dict else ""
        if isinstance(own, str) and own.partition("#")[0]:
            uri = _joined(uri, own.partition("#")[0])
            enclosing = ApiNode(value, root.file, steps[:depth])
    return uri, enclosing


def _joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def _file_of(reference: ApiNode) -> str:
    path = reference.text().partition("#")[0]
    if is_url(reference.file) or re.match(r"[A-Za-z][\w+.-]*:|//", path):
        refusal = "and nothing is fetched but a URL that %openapi names"
        raise reference.flaw(f"refers to {reference.value}, {refusal}")
    return os.path.normpath(os.path.join(os.path.dirname(reference.file), unquote(path)))


def _pointed_at(start: ApiNode, fragment: str) -> ApiNode:
    """What a JSON Pointer or the name of an anchor leads to."""
    if fragment and not fragment.startswith("/"):
        for key in ("$anchor", "$dynamicAnchor"):
            for node in _objects_with(key, start):
                if node.value[key] == fragment:
                    return node
        return start._replace(value=None)
    node = start
    for step in fragment.split("/")[1:]:
        if isinstance(node.value, list) and step.isdecimal() and int(step) < len(node.value):
            node = node.at(int(step))
        elif isinstance(node.value, dict):
            node = node.at(step.replace("~1", "/").replace("~0", "~"))
        else:
            return node._replace(value=None)
    return node


def _objects_with(key: str, start: ApiNode) -> Iterator[ApiNode]:
    """The objects at or below a node that have a string under this key, the nearest first."""
    found = [(start.value, start.steps)] if isinstance(start.value, dict | list) else []
    for value, steps in found:
        if isinstance(value, dict) and isinstance(value.get(key), str):
            yield ApiNode(value, start.file, steps)
        inner = value.items() if isinstance(value, dict) else enumerate(value)
        found += [(one, (*steps, step)) for step, one in inner if type(one) in (dict, list)]
