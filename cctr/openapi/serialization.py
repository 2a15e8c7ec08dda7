"""Read the values that travel as text: parameters, forms and bodies."""

import email.policy
import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from email.parser import BytesParser
from itertools import groupby
from typing import Any, NoReturn
from urllib.parse import parse_qsl, unquote

from cctr.model.limits import NESTING
from cctr.model.observation import Message
from cctr.openapi.schemas import Schema
from cctr.openapi.terms import AS_JSON, AS_TEXT, FieldStyle, Media, Parameter

# The values that were sent under each name.
Fields = dict[str, list[str]]
# For each field of a deepObject, the keys in its brackets and its texts.
_Keyed = list[tuple[list[str], list[str]]]

ABSENT = object()
_URLENCODED, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_JSON_LINES = ("/jsonl", "/x-ndjson", "/ndjson", "/json-seq", "+json-seq")
_MEDIA_PARAMETER = re.compile(r';\s*([^\s=;]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s;]*))')
# These say how the bytes are read, and not what they hold.
_FRAMING = ("charset", "boundary")


def media_type(content_type: str) -> str:
    """The type without its parameters."""
    return content_type.partition(";")[0].strip().lower()


def _media_parameters(content_type: str) -> dict[str, str]:
    found = _MEDIA_PARAMETER.findall(content_type.lower())
    return {name: quoted or plain for name, quoted, plain in found}


def closest_media(content_type: str, described: list[Media]) -> list[Media]:
    """The most specific of the described types that fit. Several, if nothing tells them apart."""
    sent, stated = media_type(content_type), _media_parameters(content_type)
    ranges = ["*/*", f"{sent.partition('/')[0]}/*", sent]
    ranked: dict[tuple[int, int, int], list[Media]] = {}
    for media in described:
        own = _media_parameters(media.name)
        same = {name for name in own if own[name] == stated.get(name)}
        differs = any(name in stated and name not in _FRAMING for name in own.keys() - same)
        if media_type(media.name) in ranges and not differs:
            rank = ranges.index(media_type(media.name)), len(same), not own.keys() - same
            ranked.setdefault(rank, []).append(media)
    return ranked[max(ranked)] if ranked else []


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, parse_constant=_not_json)
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def body_value(message: Message, media: Media) -> Any:
    """ABSENT for a kind of body that is not read, such as XML. Raises ValueError for bad JSON."""
    body, content_type = message.body or b"", message.headers.get("content-type", "")
    sent = media_type(content_type)
    if sent.endswith(("/json", "+json")):
        return parse_json(body)
    if sent.endswith(_JSON_LINES) and media.has_sequences:
        texts = body.split(b"\x1e" if sent.endswith("-seq") else b"\n")
        return [parse_json(text) for text in texts if text.strip()]
    if sent in (_URLENCODED, _MULTIPART):
        return _form_value(form_fields(message), media.schema, media.styles)
    if sent in ("", "text/plain", "text/html"):
        text = body.decode(errors="replace")
        with suppress(LookupError, ValueError):
            text = body.decode(_media_parameters(content_type)["charset"], "replace")
        return _scalar(text, media.schema)
    return ABSENT


def fields_of(pairs: Iterable[tuple[str, str]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return fields


def query_fields(query: str) -> Fields:
    return fields_of(parse_qsl(query, keep_blank_values=True))


def form_fields(message: Message) -> Fields:
    content_type, body = message.headers.get("content-type", ""), message.body or b""
    if media_type(content_type) == _URLENCODED:
        return query_fields(body.decode(errors="replace"))
    if media_type(content_type) != _MULTIPART:
        return {}
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    whole = BytesParser(policy=email.policy.HTTP).parsebytes(head + body)
    parts: Any = whole.get_payload() if whole.is_multipart() else []
    return fields_of(
        (
            getattr(part["content-disposition"], "params", {}).get("name", ""),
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
    is_object = schema.stated("properties") or schema.stated("additionalProperties")
    return names or ({"object"} if is_object else set())


def _inner(schema: Any, keyword: str) -> Any:
    """The schema under a keyword such as `items`, or None."""
    return next(iter(schema.stated(keyword)), None) if isinstance(schema, Schema) else None


def _properties(schema: Any) -> dict[str, Schema]:
    stated = schema.stated("properties") if isinstance(schema, Schema) else []
    return {name: part for members in stated for name, part in members.items()}


def _member(schema: Any, name: str) -> Any:
    return _properties(schema).get(name, _inner(schema, "additionalProperties"))


def _scalar(text: str, schema: Any) -> Any:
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


def _typed(texts: list[str], schema: Any) -> Any:
    if "array" in types_of(schema):
        return [_scalar(text, _inner(schema, "items")) for text in texts]
    # A name that is repeated makes an array, which a schema for one value then refuses.
    values = [_scalar(text, schema) for text in texts]
    return values[0] if len(values) == 1 else values


def _form_value(fields: Fields, schema: Any, styles: dict[str, FieldStyle]) -> dict[str, Any]:
    """The object that a form stands for. A field with a style may be spread over several names."""
    value, rest = {}, dict(fields)
    for name, style in styles.items():
        member = _member(schema, name)
        others = [other for other in (*_properties(schema), *styles) if other != name]
        if own := own_fields(name, style, member, rest, others):
            value[name] = _styled_value(name, style, member, own)
            rest = {key: texts for key, texts in rest.items() if key not in own}
    return value | {name: _typed(texts, _member(schema, name)) for name, texts in rest.items()}


def own_fields(
    name: str, style: FieldStyle, schema: Any, sent: Fields, others: Collection[str]
) -> Fields:
    """The fields that make up one value. `others` are the names of the values beside it."""
    if style.name == "deepObject":
        pattern = re.compile(rf"{re.escape(name)}(\[[^\]]*\]){{0,{NESTING}}}")
        return {key: texts for key, texts in sent.items() if pattern.fullmatch(key)}
    if name in sent:
        return {name: sent[name]}
    if style.name not in ("form", "cookie") or not style.is_exploded:
        return {}
    if "object" not in types_of(schema):
        return {}
    members, further = _properties(schema), _inner(schema, "additionalProperties")
    is_free = isinstance(further, Schema) or not (members or further is False)
    return {
        key: texts
        for key, texts in sent.items()
        if key in members or (is_free and key not in others and key.split("[")[0] not in others)
    }


def parameter_value(parameter: Parameter, fields: Fields) -> Any:
    """The value of a parameter, given its `own_fields`."""
    source, name, _, schema, style, media = parameter
    if source == "querystring":
        if media and media_type(media.name) == _URLENCODED:
            return _form_value(query_fields(fields[name][0]), schema, media.styles)
        fields = {name: [unquote(fields[name][0])]}
    # A cookie's name is seldom repeated, and its items stand in one value whatever the style.
    if source == "cookie" and name in fields and style not in (AS_JSON, AS_TEXT):
        style = style._replace(is_exploded=False)
    return _styled_value(name, style, schema, fields)


def _styled_value(name: str, style: FieldStyle, schema: Any, fields: Fields) -> Any:
    if style.name == "deepObject":
        keyed = [(re.findall(r"\[([^\]]*)\]", key[len(name) :]), fields[key]) for key in fields]
        return _nested_value(keyed, schema)
    if name not in fields:
        return _form_value(fields, schema, {})
    texts, wanted = fields[name], types_of(schema)
    if style is AS_JSON:
        with suppress(ValueError):
            values = [parse_json(text) for text in texts]
            is_whole = len(values) == 1 and ("array" not in wanted or isinstance(values[0], list))
            return values[0] if is_whole else values
    if style.name in ("simple", "label", "matrix"):
        texts = _pieces(name, style, wanted, texts[-1])
    elif wanted & {"array", "object"} and not style.is_exploded:
        texts = [item.strip() for text in texts if text for item in text.split(style.separator)]
    else:
        return _typed(texts, schema)
    if "object" in wanted and "array" not in wanted:
        if texts and all("=" in text for text in texts):
            return _form_value(fields_of(text.partition("=")[::2] for text in texts), schema, {})
        if len(texts) % 2 == 0:
            return _form_value(fields_of(zip(texts[::2], texts[1::2], strict=True)), schema, {})
    return _typed(texts, schema)


def _pieces(name: str, style: FieldStyle, wanted: set[str], text: str) -> list[str]:
    """The items or members of a value in a path or a header, or else the one value."""
    separator = ","
    if style.name == "label":
        text = text.removeprefix(".")
        # Before 3.0.4, the specification also gave dots to a value that is not exploded.
        separator = "." if style.is_exploded or "," not in text else ","
    elif style.name == "matrix" and style.is_exploded and "object" in wanted:
        text, separator = text.removeprefix(";"), ";"
    elif style.name == "matrix":
        text = ",".join(re.split(rf";{re.escape(name)}(?:=|\Z)", text)[1:] or [text])
    if not wanted & {"array", "object"}:
        return [text]
    return [item.strip() for item in text.split(separator)] if text else []


def _nested_value(keyed: _Keyed, schema: Any) -> Any:
    """The value of `f[a][b]=1`, `f[a][0]=1` and `f[a][]=1`, to any depth."""
    plain = [text for keys, texts in keyed if not keys for text in texts]
    deeper = sorted((one for one in keyed if one[0]), key=lambda one: (len(one[0][0]), one[0][0]))
    if not deeper:
        return _typed(plain, schema)
    members = {
        key: [(keys[1:], texts) for keys, texts in group]
        for key, group in groupby(deeper, lambda one: one[0][0])
    }
    is_indexed = "array" in types_of(schema) and all(key.isdecimal() for key in members if key)
    if not (is_indexed or list(members) == [""]):
        value = {key: _nested_value(inner, _member(schema, key)) for key, inner in members.items()}
        # One name for both a text and an object is wrong whichever the schema wants.
        return [*plain, value] if plain else value
    # Under `[]`, the first text of each field belongs to the first item, and so on.
    unnumbered = members.pop("", [])
    items = [
        [(keys, texts[at : at + 1]) for keys, texts in unnumbered if at < len(texts)]
        for at in range(max((len(texts) for _, texts in unnumbered), default=0))
    ]
    item = _inner(schema, "items")
    values = [_nested_value(inner, item) for inner in (*members.values(), *items)]
    return [*(_scalar(text, item) for text in plain), *values]
