"""Find the lines that stand one line too low, and so mean something else."""

import re
from collections.abc import Iterator

from cctr.directives.http import REQUEST
from cctr.directives.registry import REGISTRY
from cctr.model.document import Request, Template, source_of
from cctr.model.plan import Case
from cctr.model.source import Diagnostic, Span, warning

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


def misplaced(case: Case) -> Iterator[Diagnostic]:
    command = case.text.command
    start = Span(case.info.file, case.text.command_line)
    found = re.match(_DIRECTIVE, command) if "%" in command else None
    if found and found[2] in REGISTRY:
        message = f"'{found[1]}' is part of the command here, and no directive"
        hint = "it belongs above the rule, below the case's name\nif a command is meant, quote it"
        yield warning("misplaced-directive", message, start.after(command, found.start(1)), hint)
    if case.action is REQUEST and case.parsed and (name := _header_in_body(case.parsed)):
        message = f"'{name}' is sent as the body, since a blank line ends the headers"
        hint = (
            "remove the blank line above it\n"
            "if the body is meant, give the request a header such as 'Content-Type: text/plain'"
        )
        body = re.search(r"\S[ \t]*\n[ \t]*\n\s*", command)
        yield warning(
            "header-in-body", message, start.after(command, body.end() if body else 0), hint
        )


def _header_in_body(request: Request[Template]) -> str:
    field = re.match(_FIELD, source_of(request.body))
    if not field or any(
        source_of(name).lower() == "content-type" and not re.search(_STRUCTURED, source_of(value))
        for name, value in request.headers
    ):
        return ""
    is_plain = source_of(request.method) in _WITHOUT_BODY or re.fullmatch(_HEADER_NAME, field[1])
    return field[1] if is_plain else ""
