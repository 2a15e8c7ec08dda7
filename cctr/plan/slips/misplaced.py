"""Find the text that stands a line too low or too high, and so means something else."""

import re
from collections.abc import Iterator

from cctr.directives.http import DEFAULT_HEADER, REQUEST
from cctr.directives.registry import REGISTRY
from cctr.model.document import Request, Template, source_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Span, warning
from cctr.syntax.request import body_offset, end_of_url, request_line

_DIRECTIVE = r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*(%([a-z-]+))(?![^\s(])"
_FIELD = r"\s*(?:%header[ \t]+)?([A-Za-z][\w-]*)[ \t]*:"
# YAML has lines of the same shape, but seldom with such names.
_HEADER_NAME = (
    r"(?i:authorization|cookie|accept|(?:x|if|accept|content|sec|proxy)-.+|api-?key|user-agent)"
    r"|Host|Origin|Range|Referer|Prefer|[A-Z]\w*(?:-\w+)+"
)
_WITHOUT_BODY = ("GET", "HEAD", "DELETE", "OPTIONS")
# No body of these types begins with `Name: value`.
_STRUCTURED = r"(?i)json|xml|form"
_AS_BODY = "if the body is meant, give the request a header such as 'Content-Type: text/plain'"
# A body, a comment, an option of curl's or another version of the protocol.
_AFTER_QUERY = r"""'?(?:\{\s*["}]|\[\s*[{"])|# |-[dHX] |--[a-z]|HTTP/(?!1\.1\s*$)\d"""
_AFTER_PATH = rf"{_AFTER_QUERY}|\{{(?!\{{)|\[.*\]\s*$|<[?\w]|[\w-]+(?::?=|: )|-> |\| "


def misplaced(case: Case) -> Iterator[Diagnostic]:
    command = case.text.command
    start = Span(case.info.file, case.text.command_line)
    found = re.match(_DIRECTIVE, command) if "%" in command else None
    if found and found[2] in REGISTRY:
        message = f"'{found[1]}' is part of the command here, and no directive"
        hint = "it belongs above the rule, below the case's name\nif a command is meant, quote it"
        yield warning("misplaced-directive", message, start.after(command, found.start(1)), hint)
    if case.action is not REQUEST or not case.parsed:
        return
    yield from _after_url(command, start)
    body = body_offset(command)
    if body == len(command):
        return
    if name := _header_in_body(case.parsed):
        message = f"'{name}' is sent as the body, since a blank line ends the headers"
        hint = f"remove the blank line above it\n{_AS_BODY}"
        yield warning("header-in-body", message, start.after(command, body), hint)
    elif offset := _request_in_body(case, body):
        message = "this request is sent as the body of the one above it"
        hint = f"give each request a case of its own\n{_AS_BODY}"
        yield warning("request-in-body", message, start.after(command, offset), hint)


def _after_url(command: str, start: Span) -> Iterator[Diagnostic]:
    end = end_of_url(command)
    url, rest = command[:end], command[end:].partition("\n")[0]
    # A space may well be a part of a file's name, or of a query in some language.
    if not rest or any(url.count(opener) > url.count(closer) for opener, closer in ("{}", "()")):
        return
    if found := re.match(rf"\s+(?={_AFTER_QUERY if '?' in url else _AFTER_PATH})", rest):
        hint = (
            "a header takes a line of its own, and a body follows a blank line\n"
            "if it is a part of the URL, write the space as %20"
        )
        span = start.after(command, end + found.end())
        yield warning("text-after-url", "this text is taken as a part of the URL", span, hint)


def _request_in_body(case: Case, body: int) -> int:
    """Its offset, or 0. A batch or a log holds such lines, and has a type that says so."""
    defaults = ((name, value.template) for name, value in case.settings[DEFAULT_HEADER])
    headers = {source_of(name).lower(): value for name, value in (*defaults, *case.parsed.headers)}
    kind = source_of(headers.get("content-type", ()))
    if kind and not re.search(r"(?i)json|urlencoded", kind):
        return 0
    lines = re.finditer(r"(?m)^[ \t]*([A-Z]+ .*)", case.text.command[body:])
    return next((body + line.start(1) for line in lines if request_line(line[1])), 0)


def _header_in_body(request: Request[Template]) -> str:
    field = re.match(_FIELD, source_of(request.body))
    if not field or any(
        source_of(name).lower() == "content-type" and not re.search(_STRUCTURED, source_of(value))
        for name, value in request.headers
    ):
        return ""
    is_plain = source_of(request.method) in _WITHOUT_BODY or re.fullmatch(_HEADER_NAME, field[1])
    return field[1] if is_plain else ""
