"""Read the values that travel as text: parameters, forms and bodies."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from email.parser import BytesParser
from email.utils import collapse_rfc2231_value
from typing import Any, NoReturn
from urllib.parse import parse_qsl

from cctr.model.exchange import Message
from cctr.openapi.schemas import Schema
from cctr.openapi.terms import Parameter

# The values that were sent under each name.
Fields = dict[str, list[str]]

ABSENT = object()
FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, parse_constant=_not_json)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def fields_of(pairs: Iterable[tuple[str, str]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return fields


def query_fields(query: str) -> Fields:
    return fields_of(parse_qsl(query, keep_blank_values=True))


def form_fields(message: Message) -> Fields:
    content_type, body = message.headers.get("content-type", ""), message.body or b""
    if media_type(content_type) not in FORM_TYPES:
        return {}
    if media_type(content_type) == FORM_TYPES[0]:
        return query_fields(body.decode(errors="replace"))
    whole = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    parts: Any = whole.get_payload() if whole.is_multipart() else []
    return fields_of(
        (
            collapse_rfc2231_value(part.get_param("name", "", "content-disposition")),
            (part.get_payload(decode=True) or b"").decode(errors="replace"),
        )
        for part in parts
    )


def types_of(schema: Any) -> set[str]:
    """The types that a schema names, or that its keywords imply."""
    if not isinstance(schema, Schema):
        return set()
    stated = schema.stated("type")
    names = {str(name) for one in stated for name in (one if isinstance(one, list) else [one])}
    return names or ({"object"} if schema.stated("properties") else set())


def scalar(text: str, schema: Any) -> Any:
    """The text as the value that the schema wants, or as it is if it cannot be read so."""
    wanted = types_of(schema)
    if "boolean" in wanted and text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(ValueError):
        if wanted & {"integer", "number"} and re.fullmatch(r"[-+]?[0-9]+", text):
            return int(text)
        if "string" in wanted:
            return text
        value = parse_json(text)
        listed = isinstance(schema, Schema) and any(value in enum for enum in schema.stated("enum"))
        if not isinstance(value, str) and value is not None and (wanted or listed):
            return value
    return text


def form_value(fields: Fields, schema: Schema) -> dict[str, Any]:
    described = {k: v for members in schema.stated("properties") for k, v in members.items()}
    others = next(iter(schema.stated("additionalProperties")), None)
    return {name: _typed(texts, described.get(name, others)) for name, texts in fields.items()}


def _typed(texts: list[str], schema: Any) -> Any:
    if "array" not in types_of(schema):
        # A name that is repeated makes an array, which a schema for one value then refuses.
        values = [scalar(text, schema) for text in texts]
        return values[0] if len(values) == 1 else values
    items = next(iter(schema.stated("items")), None)
    return [scalar(text, items) for text in texts]


def parameter_value(parameter: Parameter, fields: Fields) -> Any:
    """ABSENT if it was not sent."""
    name, schema, separator = parameter.name, parameter.schema, parameter.separator
    wanted = types_of(schema)
    if "object" in wanted and not parameter.is_json and name not in fields:
        return form_value(_spread(parameter, fields), schema) or ABSENT
    if name not in fields:
        return ABSENT
    texts = fields[name]
    if parameter.is_json:
        with suppress(ValueError):
            return parse_json(texts[-1])
    if parameter.style == "label":
        texts = texts[-1].removeprefix(".").split(".") if "array" in wanted else [texts[-1][1:]]
    elif parameter.style == "matrix":
        texts = texts[-1].split(f";{name}=")[1:] or texts
    if separator and wanted & {"array", "object"}:
        texts = [item.strip() for text in texts if text for item in text.split(separator)]
    if "object" in wanted and separator:
        flat = [piece for item in texts for piece in item.split("=", 1)]
        return form_value(fields_of(zip(flat[::2], flat[1::2], strict=False)), schema)
    return _typed(texts, schema)


def _spread(parameter: Parameter, fields: Fields) -> Fields:
    """The members of an object that is spread over the query, as `f[size]=2` or as `size=2`."""
    if parameter.style == "deepObject":
        pattern = re.compile(rf"{re.escape(parameter.name)}\[([^\]]*)\]")
        return {found[1]: fields[key] for key in fields if (found := pattern.fullmatch(key))}
    if parameter.separator:
        return {}
    names = {name for members in parameter.schema.stated("properties") for name in members}
    return {key: texts for key, texts in fields.items() if key in names}
