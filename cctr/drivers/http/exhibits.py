"""What a failure shows of a request and its answer, with a curl command that repeats it."""

import os
import re
from collections.abc import Callable, Iterator

import httpx

from cctr.directives.families.http import AWS_KEYS
from cctr.drivers.http.auth import AWS_TOKEN, BODY_HASH, AwsKeys, Signer
from cctr.drivers.http.compose import OutgoingRequest, Payload, written_out
from cctr.drivers.http.reading import content_type_of
from cctr.drivers.http.transfer import Hop, Transfer
from cctr.drivers.http_text import is_event_stream
from cctr.drivers.output import visible
from cctr.model.observation import Data, Exhibit, Filled

# Nearly every response has these, and they seldom tell why it is wrong.
_ROUTINE = (
    "accept-ranges", "alt-svc", "connection", "content-length", "content-security-policy",
    "cross-origin-", "date", "keep-alive", "nel", "permissions-policy", "referrer-policy",
    "report-to", "strict-transport-security", "transfer-encoding", "vary",
    "x-content-type-options", "x-frame-options", "x-xss-protection",
)  # fmt: skip
# curl works these out for itself.
_ITS_OWN = ("accept-encoding", "content-length", "host", "user-agent")
_OF_A_SIGNATURE = ("authorization", "x-amz-date", "x-amz-security-token")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", "'": "\\'"}


def exhibits_of(transfer: Transfer, text: str, redact: Callable[[str], str]) -> Iterator[Exhibit]:
    if not (hops := transfer.hops):
        return
    yield Exhibit("request", _joined(_request(hops[0])))
    if len(hops) > 1:
        yield Exhibit("redirects", _joined(map(_redirect, hops, hops[1:])))
    if answer := hops[-1].answer:
        yield Exhibit("response", _joined(_response(transfer, answer, text)))
    message, _, request, _ = hops[0]
    yield Exhibit("to repeat it", curl_command(message, request, _options(transfer), redact))


def _joined(lines: Iterator[str]) -> str:
    return visible("\n".join(lines)).rstrip("\n")


def _header_lines(headers: httpx.Headers, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    for name, value in headers.raw:
        if not name.decode().lower().startswith(left_out):
            yield (b"%s: %s" % (name, value)).decode(errors="backslashreplace")


def _request(hop: Hop) -> Iterator[str]:
    message, payload = hop.message, hop.message.payload
    yield f"{message.method} {message.address}"
    yield from _header_lines(hop.request.headers)
    yield ""
    if payload.text:
        yield payload.text
    if payload.file:
        yield f"(the bytes of {payload.file})"
    for name, value, is_file, kind, _ in payload.fields:
        content = f"(the bytes of {value})" if is_file else value
        yield f"{name}: {content}" + f" ({kind})" * bool(kind and not is_file)
    yield from payload.messages


def _redirect(hop: Hop, following: Hop) -> str:
    assert hop.answer
    return f"{hop.answer.status_code} to {following.message.method} {following.message.address}"


def _response(transfer: Transfer, answer: httpx.Response, text: str) -> Iterator[str]:
    reading = transfer.reading
    yield f"{answer.status_code} {answer.reason_phrase}".strip()
    yield from _header_lines(answer.headers, _ROUTINE)
    yield ""
    if reading.messages is None and "\0" in text[:1024]:
        yield f"({len(reading.content):,} bytes that are not text)"
    elif text:
        yield text.rstrip("\r\n")
    if reading.closing:
        yield f"({reading.closing})"


def _options(transfer: Transfer) -> list[str]:
    """The arguments that make curl connect and read as the case did."""
    (message, route, *_), answer = transfer.hops[0], transfer.hops[-1].answer
    options = ["-L"] * message.follows
    if (
        transfer.extent.until
        or message.is_websocket
        or (answer and is_event_stream(content_type_of(answer)))
    ):
        options.append("-N")
    if route.proxy:
        options += ["--proxy", _without_password(route.proxy)]
    if route.trust and route.trust.authorities:
        inside = os.path.join(message.directory, "")
        options += ["--cacert", route.trust.authorities.removeprefix(inside)]
    if message.identity:
        options += ["--cert", message.identity[0].replace(":", "\\:"), "--key", message.identity[1]]
    return options


def _without_password(proxy: str) -> str:
    scheme, _, rest = proxy.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}"


def curl_command(
    message: OutgoingRequest, sent: httpx.Request, options: list[str], redact: Callable[[str], str]
) -> str:
    """A line that repeats the request. Secrets are hidden first, since quoting would alter them."""
    url = _with_sorted_query(sent.url) if isinstance(message.signer, AwsKeys) else sent.url
    words = ["curl", *_method(message), str(url), *options]
    if re.search(r"[][{}]", str(sent.url)):
        words.append("--globoff")
    words += [*_headers(message, sent), *_payload(message.payload, redact)]
    line, payload = [_quoted(redact(word)) for word in words], message.payload
    if payload.text and payload.charset != "utf-8":
        text = f"printf %s {_quoted(redact(payload.text))}"
        line.append(f"--data-binary @<({text} | iconv -f utf-8 -t {_quoted(payload.charset)})")
    if message.signer:
        line += _signing(message.signer, sent, redact)
    return " ".join(line)


def _with_sorted_query(url: httpx.URL) -> httpx.URL:
    """The URL with its query in the order that a signature needs. Old curl does not sort it."""
    pairs = sorted(pair.partition(b"=")[::2] for pair in url.query.split(b"&") if pair)
    return url.copy_with(query=b"&".join(map(b"=".join, pairs)) or None)


def _signing(signer: Signer, sent: httpx.Request, redact: Callable[[str], str]) -> Iterator[str]:
    """Quoted arguments with which curl signs. It reads a secret from a variable, or asks for it."""
    if isinstance(signer, AwsKeys):
        yield f"--aws-sigv4 aws:amz:{signer.region}:{signer.service}"
        yield '--user "${}:${}"'.format(*AWS_KEYS)
        if signer.token and sent.headers["x-amz-security-token"] == signer.token:
            yield f'-H "X-Amz-Security-Token: ${AWS_TOKEN}"'
        return

    def word(parts: Filled) -> str:
        pieces = (p if isinstance(p, str) else p.text for p in written_out(parts))
        variables = map(_variable_of, written_out(parts))
        return "".join(v or _quoted(redact(p)) for p, v in zip(pieces, variables, strict=True) if p)

    is_safe = all(map(_variable_of, filter(None, written_out(signer.password))))
    if signer.is_digest:
        yield "--digest"
    yield f"--user {word(signer.user)}" + f":{word(signer.password)}" * is_safe


def _variable_of(part: str | Data) -> str:
    """The shell's word for a reference to an environment variable, or nothing for other text."""
    found = isinstance(part, Data) and re.fullmatch(r"\W*(\$\w+)\W*", part.source)
    return f'"{found[1]}"' if found else ""


def _method(message: OutgoingRequest) -> list[str]:
    payload = message.payload
    if message.method == "HEAD":
        return ["--head"]
    # With -X, curl would keep a POST's method across a redirect.
    implied = "POST" if payload.text or payload.file or payload.fields else "GET"
    is_plain = message.method == implied and (implied == "GET" or message.follows)
    return ["-i"] if is_plain else ["-i", "-X", message.method]


def _headers(message: OutgoingRequest, sent: httpx.Request) -> Iterator[str]:
    written = {name.lower(): value for name, value in message.headers}
    for raw_name, raw_value in sent.headers.raw:
        name, value = raw_name.decode(), raw_value.decode(errors="backslashreplace")
        if name.lower() == "content-type" and message.payload.fields:
            continue
        if message.signer and name.lower() in _OF_A_SIGNATURE and name.lower() not in written:
            continue
        if name.lower() == BODY_HASH and message.payload.fields and name.lower() not in written:
            # curl chooses another boundary.
            value = "UNSIGNED-PAYLOAD"
        if name.lower() in written or (name.lower() not in _ITS_OWN and value != "*/*"):
            yield from ("-H", f"{name}: {value}")
    added = ["Accept", "User-Agent", *["Content-Type"] * any(message.payload[:2])]
    for name in (name for name in added if name not in sent.headers):
        if not isinstance(message.signer, AwsKeys):
            yield from ("-H", f"{name}:")
        elif name == "Content-Type":
            # curl 7 would sign a header that it is told to leave out. This type means the same.
            yield from ("-H", f"{name}: application/octet-stream")
    if sent.headers.get("accept-encoding", "identity") != "identity":
        yield "--compressed"


def _payload(payload: Payload, redact: Callable[[str], str]) -> Iterator[str]:
    if payload.text and payload.charset == "utf-8":
        yield from ("--data-raw", payload.text)
    if payload.file:
        yield from ("--data-binary", "@./-" if payload.file == "-" else f"@{payload.file}")
    for name, value, is_file, kind, file_name in payload.fields:
        # curl would read what follows an equals sign as the value, or as a file to send.
        name = name.replace("=", "%3D")
        if is_file:
            path = "./-" if value == "-" else _in_form(value)
            renamed = f";filename={_in_form(file_name)}" * (file_name != os.path.basename(value))
            yield from ("-F", f"{name}=@{path}{renamed};type={kind}")
        elif kind:
            yield from ("-F", f"{name}={_in_form(redact(value))};type={kind}")
        else:
            yield from ("--form-string", f"{name}={value}")


def _in_form(text: str) -> str:
    """The text for curl's -F, in quotes if a comma, a semicolon or an @ would be its syntax."""
    is_plain = _is_plain(text) and not text.startswith("@")
    return text if is_plain else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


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
