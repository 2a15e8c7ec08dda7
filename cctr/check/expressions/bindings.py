"""Convert between bindings, which hold text, and values: fill references, and store lets."""

import re
from collections.abc import Mapping, Sequence
from decimal import Context as Precision
from decimal import Decimal
from itertools import chain
from typing import Any

from cctr.check.context import Context
from cctr.check.expressions.values import (
    Untyped,
    Written,
    Wrong,
    bare,
    is_fraction,
    item_of,
    show,
    type_name,
    typed,
)
from cctr.model.document import Block, Capture, Constraint, Kind, Node, Quoted, Reference, Template
from cctr.model.observation import Data, Filled, Refused
from cctr.model.plan import Binding
from cctr.syntax.expression import walk

_STRING_KINDS = (Kind.STRING, Kind.LINE, Kind.LINES, Kind.WORD, Kind.REGEX, Kind.JSON_STRING)


def value_of(reference: Reference, context: Context) -> Any:
    if reference.name.startswith("$"):
        return typed(Binding(text_of(reference, context), constant=True))
    value = typed(context.bindings[reference.name])
    for step in reference.steps:
        try:
            value = item_of(value, value_of(step, context) if isinstance(step, Reference) else step)
        except Wrong as wrong:
            cause = "; ".join([str(wrong), *wrong.details])
            raise Refused(f"{reference.source or reference.name} has no value: {cause}") from None
    return value


def text_of(reference: Reference, context: Context) -> str:
    """A reference's text: a whole capture as captured, a part as a string or compact JSON."""
    if reference.name.startswith("$"):
        if reference.name[1:] not in context.environment:
            raise Refused(f"{reference.source} has no value: the variable is not set")
        return context.environment[reference.name[1:]]
    if not reference.steps:
        text = context.bindings[reference.name].text
        return "null" if text is None else text
    return _as_text(value_of(reference, context))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else show(value, compact=True)


def fill(template: Template, context: Context) -> Filled:
    """A template with the value of each reference, which stays marked as data."""
    return tuple(part if isinstance(part, str) else _data(part, context) for part in template)


def _data(reference: Reference, context: Context) -> Data:
    binding = context.bindings.get(reference.name)
    if binding is not None and reference.steps:
        value = value_of(reference, context)
        return Data(_as_text(value), reference.source, is_string=isinstance(value, str))
    text = text_of(reference, context)
    if binding is None:
        return Data(text, reference.source)
    is_string = binding.text is not None and binding.kind in _STRING_KINDS
    return Data(
        text, reference.source, binding.constant, is_string, context.parts.get(reference.name, ())
    )


def literal(part: str | Reference | Quoted, context: Context) -> str:
    if isinstance(part, Reference):
        return text_of(part, context)
    return part if isinstance(part, str) else part.text


def resolve(block: Block, context: Context) -> list[str | Capture]:
    """A block with text in the place of its references."""
    return [part if isinstance(part, Capture) else literal(part, context) for part in block]


_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_KINDS = {
    "number": Kind.NUMBER,
    "bool": Kind.JSON_BOOL,
    "array": Kind.JSON_ARRAY,
    "object": Kind.JSON_OBJECT,
}


def binding_of(value: Any) -> Binding:
    """The binding that a `let` makes of a value. It is data, even if it came from a cell."""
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
    """The value as JSON can hold it. An untyped 007 stays text, and a third gets 40 digits."""
    content = bare(value)
    if isinstance(content, list):
        return list(map(_as_json, content))
    if isinstance(content, dict):
        return {key: _as_json(item) for key, item in content.items()}
    if isinstance(content, Written) and not _JSON_NUMBER.fullmatch(content.text):
        return value.text if isinstance(value, Untyped) else Decimal(content)
    if is_fraction(content):
        written = Written(near := Precision(prec=40).divide(content.numerator, content.denominator))
        written.text = f"{near:f}"
        return written
    return content


def member_value(member: Binding) -> Any:
    """The value that a member will have when it is read back from its object."""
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
    """Whether an object's text may have this key, perhaps spelt with an escape."""
    return show(key) in text or (not key.isascii() and "\\u" in text)
