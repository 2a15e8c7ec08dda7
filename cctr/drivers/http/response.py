"""Turn a finished transfer into an observation: the output, and the `response` of constraints."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import urljoin

import httpx

from cctr.drivers.http.cookies import cookies_set
from cctr.drivers.http.exhibits import exhibits_of
from cctr.drivers.http.reading import content_type_of
from cctr.drivers.http.transfer import Transfer
from cctr.drivers.http_text import is_event_stream
from cctr.drivers.output import visible
from cctr.model.document import Block, Constraint, Node
from cctr.model.observation import Cause, Exchange, JsonText, Message, Observation
from cctr.syntax.block import split_status
from cctr.syntax.expression import walk

# These are known before the body is read.
_OF_THE_HEAD = ("status", "headers", "url", "cookies", "links", "redirects", "ms")
_LINK = r"""<([^<>]*+)>((?:"(?:[^"\\]|\\.)*+"|[^,"])*+)"""
_LINK_PARAMETER = r""";\s*([^\s=;]+)\s*(?:=\s*("(?:[^"\\]|\\.)*+"|[^;]*))?"""
_UPGRADED = 101


class Unanswered(Observation):
    """A request without a whole answer. Its exhibits show what was sent, and are no output."""

    __slots__ = ()

    @property
    def is_empty(self) -> bool:
        return not self.output


class Answered(Observation):
    """A response, whose output is its status on one line and then its body."""

    __slots__ = ()

    @property
    def status_lines(self) -> list[str]:
        return [str(self.head)]

    @property
    def content(self) -> str:
        return self.body

    @property
    def ending(self) -> int:
        return self.head

    @property
    def objection(self) -> str:
        is_fine = self.is_success or self.head == _UPGRADED or self.was_gone
        return "" if is_fine else f"expected a 2xx status, got {self.head}"

    @property
    def is_success(self) -> bool:
        return 200 <= self.head < 300

    @property
    def is_refusal(self) -> bool:
        return self.head >= 400

    @property
    def is_server_error(self) -> bool:
        return self.head >= 500

    def split(self, block: Block) -> tuple[Block, Block | None]:
        return split_status(block)

    def with_output(self, output: str) -> Observation:
        status, _, body = output.partition("\n")
        head = int(status) if len(status) == 3 and status.isdigit() and int(status) else 500
        return self._replace(output=f"{head}\n{body}".rstrip("\n"), head=head, body=body)

    def with_error(self, message: str) -> Observation:
        return self.with_output(f"{404 if self.is_server_error else 500}\n{message}")

    def could_hold(self, value: Any) -> bool:
        types = {"status": int, "ms": int, "text": str, "headers": dict}
        return (
            isinstance(value, dict)
            and "json" in value
            and all(type(value.get(key)) is kind for key, kind in types.items())
            and 100 <= value["status"] < 600
            and value["ms"] >= 0
            and all(isinstance(header, str) for header in value["headers"].values())
        )

    def advice_on_errors(self) -> str:
        return f"expect the status itself, which is {self.head}"


def observation_of(transfer: Transfer, redact: Callable[[str], str]) -> Observation:
    answer = transfer.hops[-1].answer if transfer.hops else None
    text = transfer.reading.content.decode(transfer.reading.charset, "backslashreplace")
    cause, problem = _fault(transfer, answer)
    seen = Unanswered(
        f"{answer.status_code}\n{visible(text)}".rstrip("\n") if answer else "",
        # What came of a body that was cut short is shown as the output.
        exhibits=partial(exhibits_of, transfer, "" if cause else text, redact),
        has_started=transfer.deadline.has_sent,
    )
    if cause or not answer:
        return seen._replace(cut_short=cause, problem=problem)
    channels = {"response": partial(_response, transfer, answer)}
    return Answered(*seen)._replace(head=answer.status_code, body=text, channels=channels)


def exchanges_of(transfer: Transfer) -> Iterator[Exchange]:
    """Each request that was answered, as it crossed the wire."""
    reading, hops = transfer.reading, transfer.hops
    for hop in hops:
        if not hop.answer:
            return
        request, sent = hop.request, None
        with suppress(httpx.RequestNotRead):
            sent = request.content
        is_read = hop is hops[-1] and reading.is_whole and reading.messages is None
        yield Exchange(
            request.method,
            str(request.url),
            Message(dict(request.headers), sent),
            hop.answer.status_code,
            Message(dict(hop.answer.headers), bytes(reading.content) if is_read else None),
            transfer.message.is_link or hop is not hops[0],
        )


def _fault(transfer: Transfer, answer: httpx.Response | None) -> tuple[Cause | None, str]:
    cause, problem, until = transfer.cause, transfer.problem, transfer.extent.until
    if not answer or cause not in (None, Cause.TIMEOUT):
        return cause, problem
    is_socket = transfer.message.is_websocket
    is_refused = is_socket and answer.status_code >= 300
    if until and not (transfer.reading.is_matched or is_refused):
        missed = f"before %until /{transfer.extent.until_text}/ matched"
        return cause or Cause.TEXT, f"{problem or 'the response ended'} {missed}"
    if cause and (is_socket or is_event_stream(content_type_of(answer))):
        return cause, f"{problem} with the stream still open; say where to stop with %until"
    closing = transfer.reading.closing
    # What follows the match of %until is no part of the case.
    if closing and closing.is_fault and not (cause or until or transfer.extent.expects_close):
        return Cause.EXIT, f"{closing}; if that is expected, check response.close.code"
    return cause, problem


def _response(transfer: Transfer, answer: httpx.Response, seen: Observation) -> dict[str, Any]:
    """What constraints see as `response`, with the status and text of `seen` for the audit."""
    text, content, messages = seen.written, transfer.reading.content, transfer.reading.messages
    url = transfer.hops[-1].message.address
    answers = [hop.answer for hop in transfer.hops if hop.answer]
    response: dict[str, Any] = {
        "status": seen.head,
        "headers": dict(answer.headers),
        "text": text,
        "json": JsonText(text),
        "ms": round(transfer.seconds * 1000),
        "url": url,
        "size": len(content),
        "sha256": sha256(content).hexdigest(),
        "redirects": [
            {"status": each.status_code, "location": each.headers["location"]}
            for each in answers[:-1]
        ],
        "cookies": dict(pair for each in answers for pair in cookies_set(each.headers)),
        "links": dict(_links(answer, url)),
    }
    if messages is not None:
        response["messages"] = [{"text": each, "json": JsonText(each)} for each in messages]
        closing = transfer.reading.closing
        response["close"] = closing and closing._asdict()
    elif is_event_stream(content_type_of(answer)):
        response["events"] = list(_events(text))
    return response


def _links(answer: httpx.Response, url: str) -> Iterator[tuple[str, str]]:
    """Each relation and its URL, by RFC 8288. httpx loses a link that holds `;` or `=`."""
    for target, parameters in re.findall(_LINK, answer.headers.get("link", "")):
        found = re.findall(_LINK_PARAMETER, parameters)
        relations = next((value for name, value in found if name.lower() == "rel"), "")
        for relation in relations.strip().strip("\"'").lower().split():
            with suppress(ValueError):
                yield relation, urljoin(url, target.strip())


def _events(text: str) -> Iterator[dict[str, str]]:
    """The events that a browser would dispatch: each ends in a blank line and has a `data`."""
    kind, last_id, data = "", "", list[str]()
    for line in re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))[:-1]:
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            data.append(value)
        elif name == "event":
            kind = value
        elif name == "id" and "\0" not in value:
            last_id = value
        elif not line:
            whole = "\n".join(data)
            if data:
                yield {
                    "event": kind or "message",
                    "id": last_id,
                    "data": whole,
                    "json": JsonText(whole),
                }
            kind, data = "", []


def reads_close(line: Constraint) -> bool:
    """Whether a constraint or a `let` reads `response.close`."""
    return any(
        node.op == "index" and [each.args for each in node.args] == [("response",), ("close",)]
        for node, _ in walk(line.tree)
    )


def reads_body(node: object) -> bool:
    """Whether an expression needs more of `response` than its head."""
    if not isinstance(node, tuple):
        return False
    if not isinstance(node, Node):
        return any(map(reads_body, node))
    match node:
        case Node("index", (Node("name"), Node("literal", (key,)))) if key in _OF_THE_HEAD:
            return False
    return node.args == ("response",) if node.op == "name" else reads_body(node.args)
