"""What a failure shows of a request: enough to mend the test without the server's logs."""

import os
from collections.abc import Callable, Iterator

import httpx

from cctr.drivers.http.curl import curl_command
from cctr.drivers.http.reading import is_event_stream
from cctr.drivers.http.transfer import Hop, Transfer
from cctr.drivers.output import visible
from cctr.model.observation import Exhibit

# Nearly every response has these, and they seldom tell why it is wrong.
_ROUTINE = (
    "accept-ranges", "alt-svc", "connection", "content-length", "content-security-policy",
    "cross-origin-", "date", "keep-alive", "nel", "permissions-policy", "referrer-policy",
    "report-to", "strict-transport-security", "transfer-encoding", "vary",
    "x-content-type-options", "x-frame-options", "x-xss-protection",
)  # fmt: skip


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
    for name, value, is_file in payload.fields:
        yield f"{name}: (the bytes of {value})" if is_file else f"{name}: {value}"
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
    if transfer.extent.until or message.is_websocket or (answer and is_event_stream(answer)):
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
