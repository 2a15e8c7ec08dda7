"""Violations of a description, and the actions of an overlay that would excuse them."""

import json
import re
from typing import Any, NamedTuple

from cctr.openapi.documents import ApiNode, Steps
from cctr.openapi.yaml_text import DEPTH

_REMOVE = object()


class Excuse(NamedTuple):
    """An action of an overlay for the document `file`. `selector` continues the JSONPath.

    If it `replaces`, the keys of the update are removed first, by actions of their own.
    """

    file: str
    steps: Steps
    update: Any
    selector: str = ""
    replaces: bool = False

    @property
    def turn(self) -> int:
        """Updates come first, and then removals from the deepest up, so each finds its target."""
        return DEPTH - len(self.steps) if self.update is _REMOVE else 0

    def __str__(self) -> str:
        """The action as an item of a list in YAML."""
        target = "$" + "".join(map(_segment, self.steps)) + self.selector
        is_plain = target.isascii() and not re.search(r": | #", target)
        change = "remove: true" if self.update is _REMOVE else f"update: {_flow(self.update)}"
        cleared = self.update if self.replaces else ()
        before = "".join(f"{Excuse(self.file, (*self.steps, key), _REMOVE)}\n" for key in cleared)
        return f"{before}- target: {target if is_plain else _flow(target)}\n  {change}"


class Violation(NamedTuple):
    """What is not as described, the place in the document that says otherwise, and its excuse."""

    message: str
    place: str
    excuses: tuple[Excuse, ...] = ()


def updating(node: ApiNode, update: dict[str, Any]) -> tuple[Excuse, ...]:
    return (Excuse(node.file, node.steps, update),)


def removing(node: ApiNode, item: str | None = None) -> tuple[Excuse, ...]:
    """Remove the node, or from that array the string `item`."""
    selector = "" if item is None else f"[?@ == {_quoted(item)}]"
    return (Excuse(node.file, node.steps, _REMOVE, selector),)


def _segment(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII) else f"[{_quoted(step)}]"


def _quoted(name: str) -> str:
    """A string of JSONPath, which has JSON's escapes."""
    inner = json.dumps(name, ensure_ascii=False)[1:-1].replace('\\"', '"').replace("'", "\\'")
    return f"'{inner}'"


def _flow(value: Any) -> str:
    """A value in YAML on one line, with quotes wherever some reader might need them."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(v)}" for key, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    word = r"(?i)(?!(?:null|true|false|yes|no|on|off|y|n)\Z)[a-z][a-z0-9_-]*"
    is_word = isinstance(value, str) and re.fullmatch(word, value, re.ASCII)
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)
