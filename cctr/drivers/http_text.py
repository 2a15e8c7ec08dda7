"""Put values into a header or a body, each escaped for its place."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from urllib.parse import quote

from cctr.model.observation import Data, Filled, Refused, plain
from cctr.syntax.literals import crosses_quote

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"


def as_bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def is_event_stream(content_type: str) -> bool:
    return content_type.partition(";")[0].strip().lower() == "text/event-stream"


def charset_of(content_type: str) -> str:
    """The charset that it names, if Python has that. An event stream is always in UTF-8."""
    named = re.search(r'(?i);\s*charset="?([\w.:-]+)', content_type)
    if not named or is_event_stream(content_type):
        return "utf-8"
    try:
        # Python knows codecs, such as base64, that make no text of bytes.
        b"\xff".decode(named[1], "backslashreplace")
    except (LookupError, ValueError):
        return "utf-8"
    return codecs.lookup(named[1]).name


def encoded(text: str, charset: str) -> bytes:
    try:
        return as_bytes(text) if charset == "utf-8" else text.encode(charset)
    except UnicodeError:
        raise Refused(f"the body has a character that its charset, {charset}, lacks") from None


def percent_encoded(text: str, charset: str = "utf-8") -> str:
    # A segment of dots would be resolved, and the request would go somewhere else.
    return quote(encoded(text, charset), safe="") if text.strip(".") else "%2E" * len(text)


def header_text(parts: Filled) -> str:
    for part in parts:
        if isinstance(part, Data) and re.search(r"[\r\n\0]", part.text):
            raise Refused(f"{part.source} holds a line break, so it cannot stand in a header")
    return plain(parts).strip()


def looks_like_json(parts: Filled) -> bool:
    return plain(parts).lstrip().startswith(("{", "["))


def text_body(parts: Filled, content_type: str) -> str:
    """The body with each value escaped for its type. A body of one value alone is left as it is."""
    if len(parts) == 1 and isinstance(parts[0], Data):
        return text_body(parts[0].parts, content_type) if parts[0].parts else parts[0].text
    kind = content_type.partition(";")[0].lower()
    if kind.startswith("multipart/"):
        return _multipart(parts, content_type)
    if "json" in kind:
        return _json(parts)
    encode: Callable[[str], str] = str
    if FORM in kind:
        encode = partial(percent_encoded, charset=charset_of(content_type))
    elif "xml" in kind:
        encode = escape
    return "".join(part if isinstance(part, str) else encode(part.text) for part in parts)


def messages_of(parts: Filled) -> tuple[str, ...]:
    """A message for each line that is written. A line break in a value stays in its message."""
    lines = (line for line in _lines(parts) if line)
    return tuple(text_body(line, JSON if looks_like_json(line) else "") for line in lines)


def _lines(parts: Filled) -> Iterator[Filled]:
    line: list[str | Data] = []
    for part in parts:
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        line.append(first)
        for other in others:
            yield tuple(filter(None, line))
            line = [other]
    yield tuple(filter(None, line))


def _multipart(parts: Filled, content_type: str) -> str:
    """A written multipart body, with CRLF. A value can neither begin a part nor add a header."""
    boundary = re.search(r'(?i)boundary="?([^";]+)', content_type)
    if not boundary:
        return "\r\n".join(map(plain, _lines(parts))) + "\r\n"
    delimiter = f"--{boundary[1].strip()}"
    lines, in_headers, kind = [], False, ""
    for line in _lines(parts):
        for part in line:
            if isinstance(part, Data) and delimiter in part.text:
                raise Refused(f"{part.source} holds the boundary, so it cannot stand in a part")
        text = "".join(map(_in_part_header, line)) if in_headers else text_body(line, kind)
        if text.startswith(delimiter):
            in_headers, kind = True, ""
        elif not line:
            in_headers = False
        elif in_headers and (named := re.match(r"(?i)content-type:\s*(?!\s|multipart)", text)):
            kind = text[named.end() :]
        lines.append(text)
    return "\r\n".join(lines) + "\r\n"


def _in_part_header(part: str | Data) -> str:
    if isinstance(part, str):
        return part
    return re.sub(r'["\\\r\n]', lambda found: percent_encoded(found[0]), part.text)


def _json(parts: Filled) -> str:
    pieces, in_string = [], False
    for part in parts:
        if isinstance(part, str):
            in_string ^= crosses_quote(part)
            pieces.append(part)
        elif in_string:
            pieces.append(json.dumps(part.text, ensure_ascii=False)[1:-1])
        elif part.parts and _is_json(cell := _json(part.parts)):
            pieces.append(cell)
        elif part.is_string or part.parts or not _is_json(part.text):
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
