"""Give a part of an expression a value, by changing the names that it reads."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import cycle, islice
from typing import Any

from cctr.check.expressions.constraints import NameValues
from cctr.check.expressions.values import bare, show, type_name, typed
from cctr.check.matching.matcher import match
from cctr.model.document import Capture, Kind, Node

# The value of each name, and under `$NAME` that of a variable which was changed.
State = dict[str, Any]

LONGEST = 20_000
_ITEMS = 30


def as_captured(capture: Capture, value: Any) -> Iterator[Any]:
    """What a constraint would see had the output held this value, if the placeholder takes it."""
    if value is None and capture.optional:
        yield None
        return
    is_bare = isinstance(value, str) and capture.kind is not Kind.JSON_STRING
    text = value if is_bare else show(value, compact=True)
    if found := match([capture._replace(optional=False)], text):
        seen = typed(found[capture.name])
        # Untyped, the text 7 is read as a number. Printed in quotes, it is the string.
        yield value if is_bare and capture.kind is Kind.UNTYPED and bare(seen) != value else seen


def as_observed(names: NameValues, channel: str, value: Any) -> Iterator[Any]:
    """The value, if a channel such as `stderr`, `seconds` or `response` could have held it."""
    kind = type_name(value)
    if kind == type_name(names[channel]) and names.observation.could_hold(value):
        yield from () if kind == "number" and value < 0 else [value]


def shrunk(value: Any, keys: frozenset[str]) -> Any:
    """A value small enough to be changed and judged many times. Members under `keys` are kept."""
    inner = bare(value)
    if isinstance(inner, list):
        return [shrunk(item, keys) for item in inner[:_ITEMS]]
    if isinstance(inner, dict):
        kept = (*islice(inner, _ITEMS), *sorted(inner.keys() & keys))
        return {key: shrunk(inner[key], keys) for key in kept}
    return inner[:2000] if isinstance(inner, str) and len(inner) > 2000 else value


class Assigner:
    """Finds the states in which a part of an expression has a value.

    `read` gives None for what has no value. `admit` gives what a name can take, if anything.
    """

    def __init__(
        self,
        read: Callable[[Node, State], Any],
        admit: Callable[[str, Any], Iterator[Any]],
    ) -> None:
        self.read = read
        self.admit = admit

    def assign(self, node: Node, value: Any, state: State) -> Iterator[State]:
        """States in which the node may well have the value. The caller checks."""
        if node.op == "name":
            name = node.args[0]
            yield from (state | {name: taken} for taken in self.admit(name, value))
        elif node.op == "index":
            owner, key = (self.read(arg, state) for arg in node.args)
            for changed in _with_item(owner, key, value):
                yield from self.assign(node.args[0], changed, state)
        elif node.op == "call" and node.args[0] == "env":
            name = f"${self.read(node.args[1], state)}"
            if value is None or isinstance(value, str):
                yield from (state | {name: taken} for taken in self.admit(name, value))
        elif node.op == "call" and node.args[1:]:
            function, argument = node.args[:2]
            for before in _arguments(function, self.read(argument, state), value):
                yield from self.assign(argument, before, state)
        elif node.op == "array" and isinstance(value, list):
            for item, wanted in zip(node.args, value, strict=False):
                yield from self.assign(item, wanted, state)
        elif node.op in ("group", "chain"):
            for operand in node.args[::2]:
                yield from self.assign(operand, value, state)


def _with_item(owner: Any, key: Any, item: Any) -> Iterator[Any]:
    if isinstance(key, str) or isinstance(owner, dict):
        members = owner if isinstance(owner, dict) else {}
        yield members | {key if isinstance(key, str) else show(key): item}
    elif type(key) is int and abs(key) < LONGEST:
        is_text = isinstance(owner, str) and isinstance(item, str)
        items = list(owner) if is_text or isinstance(owner, list) else []
        items += [item] * (max(key + 1, -key) - len(items))
        items[key] = item
        yield "".join(items) if is_text else items


def _arguments(function: str, argument: Any, result: Any) -> Iterator[Any]:
    """Arguments for which the function gives this result."""
    if function == "len":
        if type(result) is int and 0 <= result <= LONGEST:
            yield from _resized(argument, result)
    elif function in ("sum", "min", "max"):
        yield [result]
    elif function == "time":
        with suppress(TypeError, ValueError, OverflowError, OSError):
            yield datetime.fromtimestamp(int(result), UTC).isoformat()
    elif function == "lines":
        if isinstance(result, list):
            yield "\n".join(map(str, result))
    elif function == "json":
        yield show(result)
    elif function in ("keys", "values"):
        if isinstance(result, list):
            names = result if function == "keys" else range(len(result))
            yield dict(zip(map(str, names), result, strict=True))
    elif function not in ("type", "conforms"):
        yield result


def _resized(value: Any, size: int) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield dict(islice(value.items(), size)) | {f"key{n}": 0 for n in range(len(value), size)}
    elif type_name(value) == "string":
        yield value[:size].ljust(size, value[-1:] or "x")
    else:
        items = value if isinstance(value, list) else []
        yield list(islice(cycle(items or [0]), size))
        yield [*items[:size], *range(len(items), size)]
        if value is None:
            yield "x" * size
