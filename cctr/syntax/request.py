"""Read the command of an `%http` case as a request."""

import re
from collections.abc import Callable

from cctr.model.document import Request, Template
from cctr.model.source import Invalid

_SHAPE = "a request reads: METHOD URL, then 'Name: value' lines, a blank line and the body"
_REFERENCE = r"<<[^<>]+>>"


def parse_request(command: str, template: Callable[[str], Template]) -> Request[Template]:
    """The offset of an error counts from the start of the command."""
    position = len(command) - len(command.lstrip())
    head, *body = re.split(r"\n[ \t]*\n", command[position:], maxsplit=1)
    first, *lines = head.split("\n")
    start = re.fullmatch(
        rf"([A-Z-]+|{_REFERENCE})\s+((?:(?i:https?)://|<<)\S.*?)(?:\s+HTTP/1\.1)?\s*", first
    )
    if not start:
        raise Invalid("this is not a method in capitals and an http(s) URL", position, _SHAPE)
    position += len(first) + 1
    headers = []
    for line in lines:
        header = re.fullmatch(rf"\s*((?:[\w!#$%&'*+.^`|~-]|{_REFERENCE})+)\s*:(.*)", line)
        if not header:
            raise Invalid("this is not a header", position, _SHAPE)
        headers.append((template(header[1]), template(header[2].strip())))
        position += len(line) + 1
    return Request(template(start[1]), template(start[2]), tuple(headers), template("".join(body)))
