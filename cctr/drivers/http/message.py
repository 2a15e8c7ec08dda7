"""Put values into a request, each escaped for its place."""

import json
import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple
from urllib.parse import quote

from cctr.model.document import Request
from cctr.model.json_text import crosses_quote
from cctr.model.observation import Data, Filled, Refused, plain


class Message(NamedTuple):
    method: str
    url: str
    headers: list[tuple[bytes, bytes]]
    body: bytes


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def build_message(request: Request[Filled]) -> Message:
    method = plain(request.method)
    if not re.fullmatch(r"[A-Za-z-]+", method):
        raise Refused(f"'{method}' is not an HTTP method")
    headers = [(_header(name), _header(value)) for name, value in request.headers]
    kind = next((value.lower() for name, value in headers if name.lower() == "content-type"), None)
    if kind is None and plain(request.body).lstrip().startswith(("{", "[")):
        kind = "application/json"
        headers.append(("Content-Type", kind))
    body = _body(request.body, kind or "")
    encoded = [(_bytes(name), _bytes(value)) for name, value in headers]
    return Message(method, url_of(request.url), encoded, _bytes(body))


def url_of(parts: Filled) -> str:
    url = ""
    for part in parts:
        if isinstance(part, str):
            url += part
        elif part.constant or not url:
            url += part.text
        elif re.fullmatch(r"\w+://[^/?#]*", url):
            url += quote(_bytes(part.text), safe=":[]")
        else:
            url += _percent_encoded(part.text)
    return url


def _percent_encoded(text: str) -> str:
    # A segment of dots would be resolved, and the request would go somewhere else.
    return quote(_bytes(text), safe="") if text.strip(".") else "%2E" * len(text)


def _header(parts: Filled) -> str:
    for part in parts:
        if isinstance(part, Data) and re.search(r"[\r\n\0]", part.text):
            raise Refused(f"{part.source} holds a line break, so it cannot stand in a header")
    return plain(parts).strip()


def _body(parts: Filled, kind: str) -> str:
    if len(parts) == 1:
        return plain(parts)
    if "json" in kind:
        return _json_body(parts)
    encode: Callable[[str], str] = str
    if "x-www-form-urlencoded" in kind:
        encode = _percent_encoded
    elif "xml" in kind:
        encode = escape
    return "".join(part if isinstance(part, str) else encode(part.text) for part in parts)


def _json_body(parts: Filled) -> str:
    pieces, in_string = [], False
    for part in parts:
        if isinstance(part, str):
            in_string ^= crosses_quote(part)
            pieces.append(part)
        elif in_string:
            pieces.append(json.dumps(part.text, ensure_ascii=False)[1:-1])
        elif part.is_string or not _is_json(part.text):
            pieces.append(json.dumps(part.text, ensure_ascii=False))
        else:
            pieces.append(part.text)
    return "".join(pieces)


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=len, parse_constant=int)
    except (ValueError, RecursionError):
        return False
    return True
