"""Read YAML as the OpenAPI specification asks: as another way to write JSON.

Keys are strings, and the only other scalars are null, booleans and numbers. PyYAML's own loaders
follow YAML 1.1, where `on` is true, `12:30` is 750 and `2024-01-01` is a date.
"""

import json
import re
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


def parse_yaml(content: bytes) -> Any:
    """Raises ValueError, which names the line."""
    documents = _Open([])
    stack = [documents]
    anchors: dict[str, tuple[Any, int]] = {}
    values = aliased = 0
    event: Any = None
    try:
        for event in iter(yaml.CSafeLoader(content).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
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
                continue
            if anchor:
                anchors[anchor] = value, values - start
            stack[-1].add(value)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("it is not text") from None
    except ValueError as error:
        raise ValueError(f"line {event.start_mark.line + 1}: {error}") from None
    written = [document for document in documents.value if document is not None]
    if len(written) > 1:
        raise ValueError("it holds several YAML documents")
    return written[0] if written else None


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or event.tag in _STRING_TAGS:
        return text
    if number := _NUMBER.fullmatch(text):
        return float(text) if number.lastindex else int(text)
    return _WORDS.get(text, text)
