"""Make a URL of a request's target, with each value encoded for its place."""

import re
from collections.abc import Iterator
from urllib.parse import quote, urljoin

import httpx

from cctr.drivers.http_text import as_bytes, percent_encoded
from cctr.model.observation import Data, Filled, Refused

# A WebSocket begins as a request to the same origin.
_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_UP_TO_PATH = re.compile(r"\w+://([^/?#]*)")


def written_out(parts: Filled) -> Iterator[str | Data]:
    """The parts with each table cell as the text and references that its author wrote."""
    for part in parts:
        if isinstance(part, Data) and part.parts:
            yield from written_out(part.parts)
        elif isinstance(part, Data) and part.constant:
            yield part.text
        else:
            yield part


def resolve(target: Filled, base: str) -> str:
    """A path that is written is appended to the base, and a link is resolved against it."""
    first = next((part for part in written_out(target) if part), "")
    if isinstance(first, Data) and not first.text.strip():
        # It would name the base itself, which no DELETE should be sent to by accident.
        raise Refused(f"{first.source} is empty, and the URL begins with it")
    if base and isinstance(first, str) and first.startswith("/"):
        return url_text(target, base.rstrip("/"))
    text = url_text(target)
    if not text:
        raise Refused("the URL is empty")
    if base and not _UP_TO_PATH.match(text):
        return urljoin(base, text)
    if text.startswith("/"):
        raise Refused(f"{text} has no host, and there is no %base")
    return text


def is_link(target: Filled) -> bool:
    """Whether the target is one value, or a host and then a value that is its path."""
    *before, last = (part for part in written_out(target) if part)
    if not isinstance(last, Data):
        return False
    return not before or (
        last.text.startswith("/") and bool(_UP_TO_PATH.fullmatch(url_text(tuple(before))))
    )


def url_text(parts: Filled, url: str = "") -> str:
    for part in written_out(parts):
        if isinstance(part, str):
            url += part
        elif not url:
            url = part.text.strip()
        elif not (before_path := _UP_TO_PATH.fullmatch(url)):
            url += percent_encoded(part.text)
        elif before_path[1] and part.text.startswith("/"):
            url += part.text
        else:
            url += quote(as_bytes(part.text), safe=":[]")
    return url


def parse_url(text: str, what: str = "") -> tuple[httpx.URL, bool]:
    """The URL to send a request to, and whether it is that of a WebSocket."""
    scheme, separator, rest = text.partition("://")
    scheme = scheme.lower()
    if not separator or scheme not in _SCHEMES:
        raise Refused(f"{what}'{text}' does not begin with a protocol such as http:// or ws://")
    try:
        url = httpx.URL(f"{_SCHEMES[scheme]}://{rest}")
        if not url.host:
            raise Refused(f"{what}'{text}' has no host")
    except (httpx.InvalidURL, ValueError) as error:
        raise Refused(f"{what}'{text}' is not a URL: {error}") from None
    if not 0 <= (url.port or 0) < 65536:
        raise Refused(f"{what}'{text}' is not a URL: a port is at most 65535")
    return url, scheme != _SCHEMES[scheme]
