"""Turn the value of a `let` into a binding, and add members to an object."""

import re
from collections.abc import Mapping
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from cctr.check.values import Untyped, Written, bare, show, type_name, typed
from cctr.model.document import Kind
from cctr.model.plan import Binding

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
    # Each row of a table adds a key, and reading the whole object each time would cost a square.
    if text.startswith('{"') and added and not any(_may_hold(text, key) for key in added):
        return Binding(f"{text[:-1]},{show(added, compact=True)[1:]}", Kind.JSON_OBJECT)
    return binding_of(bare(typed(owner)) | added)


def _may_hold(text: str, key: str) -> bool:
    """An escape could spell the key in another way."""
    return show(key) in text or (not key.isascii() and "\\u" in text)
