"""The files of a description, the places in them, and the references between those."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from cctr.model.limits import MIB
from cctr.model.units import show_size
from cctr.openapi.yaml_text import parse_yaml

DESCRIPTION_BYTES = 32 * MIB

# Gives the bytes of a file, or of the description's own URL. Raises OSError.
Read = Callable[[str], bytes]


class Flaw(Exception):
    """The description, or the part of it that is needed, cannot be used."""


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Node(NamedTuple):
    """A value of the description. One that is absent has the value None."""

    value: Any
    file: str
    pointer: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}#{self.pointer}"

    def at(self, key: str | int) -> "Node":
        value = self.value[key] if isinstance(key, int) else self._as(dict).get(key)
        step = str(key).replace("~", "~0").replace("/", "~1")
        return Node(value, self.file, f"{self.pointer}/{step}")

    def members(self) -> dict[str, "Node"]:
        return {key: self.at(key) for key in self._as(dict)}

    def elements(self) -> list["Node"]:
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


class Files:
    """Each file is read once, when it is first needed."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._roots: dict[str, Node] = {}

    def root(self, location: str) -> Node:
        if location not in self._roots:
            try:
                self._roots[location] = Node(_parse(self._read(location)), location)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", None) or error
                raise Flaw(f"{location} cannot be read: {reason}") from None
        return self._roots[location]

    def resolved(self, node: Node) -> Node:
        """What the node stands for, if it is a `$ref`."""
        passed = set()
        while isinstance(node.value, dict) and "$ref" in node.value:
            if node.place in passed:
                raise node.flaw("refers to nothing but itself")
            passed.add(node.place)
            node = self.target(node.at("$ref"))
        return node

    def target(self, reference: Node) -> Node:
        written = reference.text()
        node = _pointed_at(self.root(_file_of(reference)), unquote(written.partition("#")[2]))
        if node.value is None:
            raise reference.flaw(f"refers to {written}, which does not exist")
        return node


def _file_of(reference: Node) -> str:
    path = reference.text().partition("#")[0]
    if not path:
        return reference.file
    if is_url(reference.file) or re.match(r"[A-Za-z][\w+.-]*:|//", path):
        refusal = "and nothing is fetched but a URL that %openapi names"
        raise reference.flaw(f"refers to {reference.value}, {refusal}")
    return os.path.normpath(os.path.join(os.path.dirname(reference.file), unquote(path)))


def _pointed_at(root: Node, fragment: str) -> Node:
    if fragment and not fragment.startswith("/"):
        anchored = (node for node in _objects(root) if node.value.get("$anchor") == fragment)
        return next(anchored, root._replace(value=None))
    node = root
    for step in fragment.split("/")[1:]:
        if isinstance(node.value, list) and step.isdecimal() and int(step) < len(node.value):
            node = node.at(int(step))
        elif isinstance(node.value, dict):
            node = node.at(step.replace("~1", "/").replace("~0", "~"))
        else:
            return node._replace(value=None)
    return node


def _objects(root: Node) -> Iterator[Node]:
    nodes = [root]
    while nodes:
        node = nodes.pop()
        if isinstance(node.value, list):
            nodes += node.elements()
        elif isinstance(node.value, dict):
            yield node
            nodes += node.members().values()


# Many suites name one file, and nothing changes what was parsed.
@lru_cache(maxsize=4)
def _parse(content: bytes) -> Any:
    if len(content) > DESCRIPTION_BYTES:
        raise ValueError(f"it is larger than the limit of {show_size(DESCRIPTION_BYTES)}")
    # JSON is YAML too, but its own parser is thirty times as fast.
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return parse_yaml(content)
