"""Mistakes in a request that make it send something else than its author meant."""

import re
from collections.abc import Iterator
from functools import partial

from cctr.directives.families.http import DEFAULT_HEADER
from cctr.model.document import Request, Template, source_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, warning
from cctr.plan.slips.names import SuiteNames, Visible, command_span, rest_of_line
from cctr.plan.slips.references import habits, in_request
from cctr.syntax.request import body_offset, end_of_url, request_line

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


def in_case(case: Case, visible: Visible, names: SuiteNames) -> Iterator[Diagnostic]:
    """Warnings about a request's references, and about text in the wrong part of it."""
    command, body = case.text.command, body_offset(case.text.command)
    yield from in_request(case, visible, names)
    yield from habits(command[:body], partial(command_span, case), visible)
    if not case.parsed:
        return
    yield from _after_url(case)
    if body == len(command):
        return
    if name := _header_in_body(case.parsed):
        message = f"'{name}' is sent as the body, since a blank line ends the headers"
        hint = f"remove the blank line above it\n{_AS_BODY}"
        found = warning("header-in-body", message, rest_of_line(case, body), hint)
        blank = len(command[:body].rstrip())
        yield found.with_fix("", command_span(case, blank, command.rindex("\n", 0, body)))
    elif offset := _request_in_body(case, body):
        message = "this request is sent as the body of the one above it"
        hint = f"give each request a case of its own\n{_AS_BODY}"
        yield warning("request-in-body", message, rest_of_line(case, offset), hint)


def _after_url(case: Case) -> Iterator[Diagnostic]:
    command = case.text.command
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
        span = rest_of_line(case, end + found.end())
        yield warning("text-after-url", "this text is taken as a part of the URL", span, hint)


def _request_in_body(case: Case, body: int) -> int:
    """The offset of a request line in the body, or 0 if none is there or its type allows one."""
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
