"""Put values in the place of references."""

from typing import Any

from cctr.check.context import Context
from cctr.check.values import Wrong, item_of, show, typed
from cctr.model.document import Block, Capture, Kind, Quoted, Reference, Template
from cctr.model.observation import Data, Filled, Refused
from cctr.model.plan import Binding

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
    """A whole capture as it was captured; a part of one as a string's content or compact JSON."""
    if reference.name.startswith("$"):
        if reference.name[1:] not in context.environment:
            raise Refused(f"{reference.source} has no value: the variable is not set")
        return context.environment[reference.name[1:]]
    if not reference.steps:
        text = context.bindings[reference.name].text
        return "null" if text is None else text
    value = value_of(reference, context)
    return value if isinstance(value, str) else show(value, compact=True)


def fill(template: Template, context: Context) -> Filled:
    return tuple(part if isinstance(part, str) else _data(part, context) for part in template)


def _data(reference: Reference, context: Context) -> Data:
    binding = context.bindings.get(reference.name)
    text = text_of(reference, context)
    if binding is None:
        return Data(text, reference.source)
    if reference.steps:
        return Data(text, reference.source, is_string=isinstance(value_of(reference, context), str))
    is_string = binding.text is not None and binding.kind in _STRING_KINDS
    return Data(
        text, reference.source, binding.constant, is_string, context.parts.get(reference.name, ())
    )


def literal(part: str | Reference | Quoted, context: Context) -> str:
    if isinstance(part, Reference):
        return text_of(part, context)
    return part if isinstance(part, str) else part.text


def resolve(block: Block, context: Context) -> list[str | Capture]:
    return [part if isinstance(part, Capture) else literal(part, context) for part in block]
