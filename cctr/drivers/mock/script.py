"""The replies of a mock, and whose turn it is.

If several lines fit a request, the most concrete one is taken. A line with a query fits only a
request with just those parameters, in any order.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import NamedTuple
from urllib.parse import unquote_plus

from cctr.drivers.http_text import (
    JSON,
    charset_of,
    encoded,
    header_text,
    is_event_stream,
    looks_like_json,
    percent_encoded,
    text_body,
)
from cctr.drivers.mock.server import IncomingRequest, Response
from cctr.model.document import Reference, Reply, Template, source_of
from cctr.model.limits import parse_duration
from cctr.model.observation import UNKNOWN, Data, Exchange, Filled, Message, Refused, plain
from cctr.model.source import Invalid, Span
from cctr.openapi.routes import VARIABLE, Routes
from cctr.syntax.replies import status_of

# Text whose references have values, but for the captures, which each request brings.
Open = tuple[str | Data | Reference, ...]


class Line:
    """A reply whose references have their values. In `target`, a capture reads `{name}`."""

    def __init__(self, reply: Reply, span: Span, fill: Callable[[Template], Filled]) -> None:
        def opened(template: Template) -> Open:
            return tuple(
                part if isinstance(part, str) or part.name in reply.captures else fill((part,))[0]
                for part in template
            )

        self.reply = reply
        self.span = span
        self.target = "".join(map(_in_target, opened(reply.target)))
        self._headers = [(opened(name), opened(value)) for name, value in reply.headers]
        self._body = opened(reply.body)
        try:
            self.status = status_of(plain(fill(reply.status)))
            delay = plain(fill(reply.delay))
            self._delay = parse_duration(delay) if delay else 0.0
        except Invalid as invalid:
            raise Refused(f"{self.label}: {invalid.message}", span) from None
        if not self.target.startswith("/"):
            raise Refused(f"{self.label}: the path does not begin with /", span)
        # A value that cannot stand in a header is refused now, and not at the first request.
        self.outline()

    @property
    def label(self) -> str:
        return f"{self.reply.method} {source_of(self.reply.target)}"

    def outline(self) -> Exchange:
        """The exchange as far as it is known before any request. A capture's value is not."""
        request = IncomingRequest(self.reply.method, self.target, Message({}, None))
        exchange = self.response(dict.fromkeys(self.reply.captures, UNKNOWN)).to(request)
        if any(isinstance(part, Reference) for part in self._body):
            return exchange._replace(response=exchange.response._replace(body=None))
        return exchange

    def response(self, captured: Mapping[str, str]) -> Response:
        """The reply with a request's captures. Raises Refused if one cannot stand in its place."""

        def closed(text: Open) -> Filled:
            return tuple(
                Data(captured[part.name], part.source) if isinstance(part, Reference) else part
                for part in text
            )

        headers = [(header_text(closed(n)), header_text(closed(v))) for n, v in self._headers]
        body = closed(self._body)
        kind = next((value for name, value in headers if name.lower() == "content-type"), None)
        if kind is None and body:
            # What was written decides, and not what a caller has put into the path.
            written = tuple("" if isinstance(part, Reference) else part for part in self._body)
            kind = JSON if looks_like_json(written) else "text/plain; charset=utf-8"
            headers.append(("Content-Type", kind))
        text = text_body(body, kind or "") if body else ""
        if text and is_event_stream(kind or ""):
            # An event counts once a blank line follows it, and a reply's text cannot end in one.
            text = text.rstrip("\n") + "\n\n"
        content = encoded(text, charset_of(kind or "")) if text else b""
        return Response(self.status, tuple(headers), content, self._delay)


def _in_target(part: str | Data | Reference) -> str:
    if isinstance(part, Reference):
        return f"{{{part.name}}}"
    if isinstance(part, Data) and not part.constant:
        return percent_encoded(part.text)
    return plain((part,)).replace("{", "%7B").replace("}", "%7D")


def _pairs(query: str) -> list[tuple[str, str]]:
    """A query's names and values, sorted by name. The values stay encoded."""
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return sorted(((unquote_plus(name), value) for name, _, value in pairs), key=lambda p: p[0])


def _query_captures(wanted: str, query: str) -> dict[str, str] | None:
    """What a line's query captures of a request's, or None if the two do not fit."""
    asked, sent, captured = _pairs(wanted), _pairs(query), {}
    if asked and [name for name, _ in asked] != [name for name, _ in sent]:
        return None
    for (_, pattern), (_, value) in zip(asked, sent, strict=False):
        if capture := VARIABLE.fullmatch(pattern):
            captured[capture[1]] = unquote_plus(value)
        elif unquote_plus(pattern) != unquote_plus(value):
            return None
    return captured


class Match(NamedTuple):
    """A reply that fits a request, and what its target captured."""

    line: Line
    captured: dict[str, str]


class ReplyScript:
    """The replies of a mock, which answer matching requests in turn."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self._routes: Routes[Line] = Routes()
        self._turns: Counter[tuple[str, ...]] = Counter()
        # A line with a query says more than one without, and a value more than a capture.
        for line in sorted(lines, key=lambda ln: ("?" not in ln.target, ln.target.count("{"))):
            self._routes.add(line.target.partition("?")[0], line)

    def take_turn(self, request: IncomingRequest) -> Match | None:
        path, _, query = request.target.partition("?")
        matches = [
            Match(line, in_path | in_query)
            for line, in_path in self._routes.find(path)
            if line.reply.method == request.method
            and (in_query := _query_captures(line.target.partition("?")[2], query)) is not None
        ]
        if not matches:
            return None
        shape = _shape(matches[0].line)
        alike = [match for match in matches if _shape(match.line) == shape]
        key = (request.method, shape, *matches[0].captured.values())
        turn = self._turns[key]
        if turn + 1 < len(alike):
            self._turns[key] += 1
        return alike[turn]

    def nearest(self, request: IncomingRequest) -> Line | None:
        lines = {line.label: line for line in reversed(self.lines)}
        near = get_close_matches(f"{request.method} {request.target}"[:200], lines, 1, 0)
        return lines[near[0]] if near else None


def _shape(line: Line) -> str:
    """A line's target without its captures' names. Lines of one shape answer in turn."""
    path, _, query = re.sub(VARIABLE, "{}", line.target).partition("?")
    return f"{path} {_pairs(query)}"
