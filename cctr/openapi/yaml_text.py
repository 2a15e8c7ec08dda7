"""Read YAML as the OpenAPI specification asks: as another way to write JSON.

Keys are strings, and the only other scalars are null, booleans and numbers. PyYAML's own loaders
follow YAML 1.1, where `on` is true, `12:30` is 750 and `2024-01-01` is a date.
"""

import codecs
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

# How many values all the aliases of a file may stand for, and how deep it may nest.
ALIASED_VALUES = 1_000_000
DEPTH = 200

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?")
_STRING_TAGS = ("!", "tag:yaml.org,2002:str")
_MERGE = "<<"
# A string may hold these in YAML 1.2, where libyaml refuses them or takes them for line breaks.
_MISREAD = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_PRIVATE_USE = range(0x10FFFD, 0x100000, -1)


class NotYaml(ValueError):
    """Text that is not YAML, or that stands for no JSON value."""

    def __init__(self, line: int, problem: object) -> None:
        super().__init__(f"line {line}: {problem}")
        self.line, self.problem = line, str(problem)


@dataclass(slots=True)
class _Open:
    """A collection that is being read. `start` is how many values came before it."""

    value: Any
    anchor: str | None = None
    start: int = 0
    key: str | None = None
    # The keys that `<<` brought, which the collection may give again.
    merged: set[str] = field(default_factory=set)

    def awaits_key(self) -> bool:
        return self.key is None and isinstance(self.value, dict)

    def add(self, item: Any) -> None:
        if isinstance(self.value, list):
            self.value.append(item)
        elif self.key is None:
            if isinstance(item, list | dict):
                raise ValueError("a key is not a string")
            self.key = item if isinstance(item, str) else json.dumps(item)
            if self.key in self.value and self.key not in self.merged:
                raise ValueError(f"the key '{self.key}' stands twice, so one would be lost")
        else:
            self._set(self.key, item)
            self.key = None

    def _set(self, key: str, item: Any) -> None:
        merged = item if isinstance(item, list) else [item]
        if key != _MERGE or not all(isinstance(other, dict) for other in merged):
            self.value[key] = item
            return
        for other in merged:
            new = {name: v for name, v in other.items() if name not in self.value}
            self.value.update(new)
            self.merged.update(new)


def _readable(content: bytes) -> tuple[str, dict[int, str]]:
    """The text with a stand-in for each character that libyaml misreads, and the way back."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if is_wide else "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise NotYaml(line, f"it is not text in {error.encoding.upper()}") from None
    free = (code for code in _PRIVATE_USE if chr(code) not in text)
    originals = dict(zip(set(_MISREAD.findall(text)), free, strict=False))
    for original, code in originals.items():
        text = text.replace(original, chr(code))
    return text, {code: original for original, code in originals.items()}


def parse_yaml(content: bytes) -> Any:
    """The value of a YAML document. Raises NotYaml."""
    text, originals = _readable(content)
    documents = _Open([])
    stack = [documents]
    anchors: dict[str, tuple[Any, int]] = {}
    values = aliased = 0
    event: Any = None
    opening: Any = None
    try:
        for event in iter(yaml.CSafeLoader(text).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                if originals:
                    event.value = event.value.translate(originals)
                value = event.value if stack[-1].awaits_key() else _scalar(event)
                anchor, start = event.anchor, values
                values += 1
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(stack) > DEPTH:
                    raise ValueError(f"it nests deeper than the limit of {DEPTH} levels")
                empty: Any = {} if kind is yaml.MappingStartEvent else []
                stack.append(_Open(empty, event.anchor, values))
                values += 1
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                closed = stack.pop()
                value, anchor, start = closed.value, closed.anchor, closed.start
            elif kind is yaml.AliasEvent:
                if event.anchor not in anchors:
                    raise ValueError(f"the alias *{event.anchor} names nothing that came before")
                (value, size), anchor = anchors[event.anchor], None
                values, aliased = values + size, aliased + size
                if aliased > ALIASED_VALUES:
                    raise ValueError(f"its aliases pass the limit of {ALIASED_VALUES:,} values")
            else:
                opening = event
                continue
            if anchor:
                anchors[anchor] = value, values - start
            stack[-1].add(value)
            if len(stack) == 1 and value is None:
                documents.value.pop()
            elif len(stack) == 1 and len(documents.value) > 1:
                event = opening
                raise ValueError("it holds several YAML documents")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NotYaml(line, error.problem) from None
    except yaml.YAMLError:
        control = _CONTROL.search(text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        raise NotYaml(line, "it has a control character, which must be an escape") from None
    except ValueError as error:
        raise NotYaml(event.start_mark.line + 1, error) from None
    return documents.value[0] if documents.value else None


def lines_of_values(content: bytes, paths: Iterable[tuple[str | int, ...]]) -> list[int]:
    """The line of the value that each path of keys and indexes leads to, as far as it leads."""
    try:
        top: Any = next(yaml.compose_all(_readable(content)[0], yaml.CSafeLoader), None)
    except (yaml.YAMLError, NotYaml):
        top = None
    lines = []
    for path in paths:
        node, line = top, top.start_mark.line if top else 0
        for step in path:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                members = ((key.start_mark.line, v) for key, v in node.value if key.value == step)
                line, node = next(members, (line, None))
        lines.append(line + 1)
    return lines


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or event.tag in _STRING_TAGS:
        return text
    if number := _NUMBER.fullmatch(text):
        return float(text) if number.lastindex else int(text)
    return _WORDS.get(text, text)
