"""Read a command as an HTTP request."""

import re
from collections.abc import Callable

from cctr.model.document import Request, Template
from cctr.model.source import Invalid

REFERENCE = r"<<[^<>]+>>"
SCHEME = r"(?i:https?|wss?)://"
HEADER = rf"\s*((?:[\w!#$%&'*+.^`|~-]|{REFERENCE})+)\s*:\s*(.*)"

_SHAPE = "a request reads: METHOD URL, then 'Name: value' lines, a blank line and the body"
_FIRST_LINE = rf"([A-Z-]+|{REFERENCE})\s+((?:{SCHEME}\S|<<\S|/).*?)(?:\s+HTTP/1\.1)?\s*"
# Any other word in capitals may be a program.
_METHODS = (
    "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|CONNECT|QUERY|PURGE|SEARCH|REPORT"
    "|PROPFIND|PROPPATCH|MKCOL|COPY|MOVE|LOCK|UNLOCK|LINK|UNLINK"
)


def begins_with_method(command: str) -> bool:
    return bool(re.match(rf"\s*(?:{_METHODS})[ \t]+\S", command))


def request_line(text: str) -> re.Match[str] | None:
    """The method and the start of a URL, if the text begins with those."""
    return re.match(rf"({_METHODS})[ \t]+(?:{SCHEME}|/|{REFERENCE})", text)


def end_of_url(request: str) -> int:
    """The offset of the first space after its method that is in no placeholder."""
    found = re.match(rf"\s*\S+\s+(?:{REFERENCE}|\{{\{{[\w :]*\}}\}}|\S)*", request)
    return found.end() if found else len(request)


def body_offset(request: str) -> int:
    """Where a request's body begins, or its length if it has none."""
    found = re.search(r"\S[ \t]*\n[ \t]*\n\s*", request)
    return found.end() if found else len(request)


def split_one_line(request: str) -> tuple[str, str]:
    """A request of one line as its method with its URL, and the JSON that follows them."""
    end = end_of_url(request)
    head, rest = request[:end], request[end:].strip()
    if rest in ("", "HTTP/1.1"):
        return head, ""
    if rest[0] + rest[-1] not in ("{}", "[]") or any(
        head.count(opener) > head.count(closer) for opener, closer in ("{}", "[]", "()")
    ):
        hint = (
            "give a header with '%header', and write a space in a URL as %20\n"
            "for any other body, defer a command such as curl"
        )
        offset = request.index(rest, end)
        raise Invalid(
            "only a JSON object or array can follow the URL here",
            offset,
            hint,
            code="text-after-url",
        )
    return head, rest


def parse_request(command: str, template: Callable[[str], Template]) -> Request[Template]:
    """The parts of a request. The offset of an error counts from the start of the command."""
    position = len(command) - len(command.lstrip())
    head, *body = re.split(r"\n[ \t]*\n", command[position:], maxsplit=1)
    first, *lines = head.split("\n")
    start = re.fullmatch(_FIRST_LINE, first)
    if not start:
        message = (
            "this is not a method in capitals and an http(s) URL, or a path that begins with /"
        )
        raise Invalid(message, position, _SHAPE, code="bad-request-line")
    position += len(first) + 1
    headers = []
    for line in lines:
        header = re.fullmatch(HEADER, line)
        if not header:
            raise Invalid("this is not a header", position, _SHAPE, code="bad-header")
        headers.append((template(header[1]), template(header[2].strip())))
        position += len(line) + 1
    return Request(template(start[1]), template(start[2]), tuple(headers), template("".join(body)))
