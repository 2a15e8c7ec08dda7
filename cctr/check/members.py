"""Turn the value of a `let` into a binding, and add members to an object."""

import re
from collections.abc import Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

from cctr.check.values import Untyped, Written, bare, show, type_name, typed
from cctr.model.document import Constraint, Kind, Node
from cctr.model.plan import Binding
from cctr.syntax.expression import walk

_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_KINDS = {
    "number": Kind.NUMBER,
    "bool": Kind.JSON_BOOL,
    "array": Kind.JSON_ARRAY,
    "object": Kind.JSON_OBJECT,
}


def binding_of(value: Any) -> Binding:
    """Never a constant: what a let worked out is data, even if it came from a cell."""
    kind = type_name(value)
    if kind == "null":
        return Binding(None)
    if isinstance(value, Untyped) and value.value != value.text:
        return Binding(value.text)
    if kind == "string":
        return Binding(bare(value), Kind.STRING)
    text = value.text if isinstance(value, Written) else show(_as_json(value), compact=True)
    return Binding(text, _KINDS[kind])


def _as_json(value: Any) -> Any:
    """An untyped 007 stays the text that it was, and a third is cut to 40 digits."""
    content = bare(value)
    if isinstance(content, list):
        return list(map(_as_json, content))
    if isinstance(content, dict):
        return {key: _as_json(item) for key, item in content.items()}
    if isinstance(content, Written) and not _JSON_NUMBER.fullmatch(content.text):
        return value.text if isinstance(value, Untyped) else Decimal(content)
    if isinstance(content, Fraction):
        written = Written(near := Context(prec=40).divide(content.numerator, content.denominator))
        written.text = f"{near:f}"
        return written
    return content


def member_value(member: Binding) -> Any:
    """As it will be read back from its object."""
    return _as_json(typed(member))


def is_object(binding: Binding) -> bool:
    return binding.kind is Kind.JSON_OBJECT or type_name(typed(binding)) == "object"


def with_members(owner: Binding | None, members: Mapping[str, Binding]) -> Binding:
    """The object with these members too. Any other value gives way to a new object."""
    added = {key: member_value(member) for key, member in members.items()}
    if owner is None or owner.text is None or not is_object(owner):
        return binding_of(added)
    text = owner.text.strip()
    # Each row of a table may add a key, and parsing the whole object each time would be slow.
    if text.startswith('{"') and len(added) == 1 and not any(_may_hold(text, key) for key in added):
        return Binding(f"{text[:-1]},{show(added, compact=True)[1:]}", Kind.JSON_OBJECT)
    return binding_of(bare(typed(owner)) | added)


def reads_earlier_members(lines: Sequence[Constraint], name: str) -> bool:
    """Whether these lines read more of an object than the members that they add to it."""
    rebound = {line.binds for line in lines}
    own_keys = set()
    for line in lines:
        for node, loops in chain(walk(line.tree), walk(line.key) if line.key else ()):
            if node.op == "index" and _name(node.args[0]) == name:
                if loops or _name(node.args[1]) not in own_keys:
                    return True
            elif any(isinstance(arg, Node) and _name(arg) == name for arg in node.args):
                return True
        if name in (_name(line.tree), line.key and _name(line.key)):
            return True
        if line.binds == name and line.key and (key := _name(line.key)) and key not in rebound:
            own_keys.add(key)
    return False


def _name(node: Node) -> str:
    return node.args[0] if node.op == "name" else ""


def _may_hold(text: str, key: str) -> bool:
    """An escape could spell the key in another way."""
    return show(key) in text or (not key.isascii() and "\\u" in text)
