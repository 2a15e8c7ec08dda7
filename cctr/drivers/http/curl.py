"""Write a request as a curl command of one line."""

import re
from collections.abc import Callable, Iterator

import httpx

from cctr.drivers.http.message import Message
from cctr.drivers.http.payload import Payload

# curl works these out for itself.
_ITS_OWN = ("accept-encoding", "content-length", "host", "user-agent")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", "'": "\\'"}


def curl_command(
    message: Message, sent: httpx.Request, options: list[str], redact: Callable[[str], str]
) -> str:
    """`options` are further arguments. Secrets are hidden first, since quoting would alter them."""
    words = ["curl", *_method(message), str(sent.url), *options]
    if re.search(r"[][{}]", str(sent.url)):
        words.append("--globoff")
    words += [*_headers(message, sent), *_payload(message.payload)]
    return " ".join(_quoted(redact(word)) for word in words)


def _method(message: Message) -> list[str]:
    payload = message.payload
    if message.method == "HEAD":
        return ["--head"]
    # With -X, curl would keep a POST's method across a redirect.
    implied = "POST" if payload.text or payload.file or payload.fields else "GET"
    is_plain = message.method == implied and (implied == "GET" or message.follows)
    return ["-i"] if is_plain else ["-i", "-X", message.method]


def _headers(message: Message, sent: httpx.Request) -> Iterator[str]:
    written = {name.lower(): value for name, value in message.headers}
    for raw_name, raw_value in sent.headers.raw:
        name, value = raw_name.decode(), raw_value.decode(errors="backslashreplace")
        if name.lower() == "content-type" and message.payload.fields:
            continue
        if name.lower() in written or (name.lower() not in _ITS_OWN and value != "*/*"):
            yield from ("-H", f"{name}: {value}")
    added = ["Accept", "User-Agent", *["Content-Type"] * any(message.payload[:2])]
    for name in added:
        if name not in sent.headers:
            yield from ("-H", f"{name}:")
    if "accept-encoding" in sent.headers:
        yield "--compressed"


def _payload(payload: Payload) -> Iterator[str]:
    if payload.text:
        yield from ("--data-raw", payload.text)
    if payload.file:
        yield from ("--data-binary", "@./-" if payload.file == "-" else f"@{payload.file}")
    for name, value, is_file in payload.fields:
        # curl would read what follows an equals sign as the value, or as a file to send.
        name = name.replace("=", "%3D")
        if is_file:
            # Unquoted, a comma or a semicolon in the path would be curl's syntax.
            path = value if _is_plain(value) else '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
            yield from ("-F", f"{name}=@{'./-' if path == '-' else path}")
        else:
            yield from ("--form-string", f"{name}={value}")


def _is_plain(word: str) -> bool:
    return bool(re.fullmatch(r"[\w@%+=:./-]+", word, re.ASCII))


def _quoted(word: str) -> str:
    """A word for bash and zsh. Unlike `shlex.quote`, it keeps line breaks out of the line."""
    if _is_plain(word):
        return word
    if word.isprintable():
        return "'" + word.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_escaped, word)) + "'"


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="backslashreplace"))
