"""Read the command of a `%mock` as a list of replies."""

import re
from collections.abc import Callable

from cctr.model.document import DROP, Reference, Reply, Template
from cctr.model.limits import parse_duration
from cctr.model.source import Invalid
from cctr.syntax.placeholders import references, split_template
from cctr.syntax.request import HEADER, REFERENCE

_SHAPE = (
    "a reply reads: METHOD /path -> STATUS, then 'Name: value' lines, a blank line and the body"
)
_FIRST_LINE = (
    rf"\s*([A-Z][A-Z-]*)\s+((?:/|{REFERENCE})(?:{REFERENCE}|\S)*+)\s+->\s*"
    rf"({REFERENCE}|\w+)(?:\s+after\s+(\S.*?))?\s*"
)
# Such a line is meant to begin a reply, and must not end up in the body of the one above it.
_MEANT_AS_FIRST = (
    r"\W*(?:(?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+\S+\s*(?:-+>|=>|→|[0-9]{3}\s*$)"
    r"|[A-Z][A-Z-]*\s+(?:/|<<)\S*\s*->|(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+/\S*\s*$)"
)

Cut = Callable[[str], Template]


def status_of(text: str) -> int | None:
    """The status that a reply names, or None for `drop`."""
    if text != DROP and not re.fullmatch("[2-5][0-9][0-9]", text):
        raise Invalid(f"'{text}' is not a status from 200 to 599, or '{DROP}'", code="bad-status")
    return None if text == DROP else int(text)


def parse_replies(command: str, template: Cut) -> tuple[Reply, ...]:
    """The replies of a `%mock`. The offset of an error counts from the start of the command."""
    lines = command.split("\n")
    starts = [number for number, line in enumerate(lines) if re.match(_MEANT_AS_FIRST, line)]
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is not None and first not in starts:
        starts.insert(0, first)
    replies = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        try:
            replies.append(_reply(lines[start:end], start, template))
        except Invalid as invalid:
            offset = sum(len(line) + 1 for line in lines[: start + invalid.offset])
            invalid.offset = offset
            raise
    return tuple(replies)


def _reply(lines: list[str], start: int, template: Cut) -> Reply:
    """One reply. The offset of an error is the number of its line among these."""
    first = re.fullmatch(_FIRST_LINE, lines[0])
    if not first:
        raise Invalid("this line does not begin a reply", hint=_SHAPE, code="bad-reply")
    method, target, status, delay = first.groups("")
    captures = frozenset(found.name for found in _undefined(target, template) if not found.steps)
    for number, line in enumerate(lines):
        for found in _undefined(line, template):
            if found.name not in captures or found.steps or found.source in (status, delay):
                source, quoted = found.source, f'<<"{found.source}">>'
                message, hint = f"nothing defines {source}", f"if the text is meant, write {quoted}"
                raise Invalid(message, number, hint, code="undefined-name", word=source, fix=quoted)

    def cut(text: str) -> Template:
        parts = split_template(text, lambda found: found.name in captures)
        cuts = (template(part) if isinstance(part, str) else (part,) for part in parts)
        return tuple(piece for pieces in cuts for piece in pieces)

    if all(isinstance(part, str) for part in template(status)):
        status_of(status)
    if delay and all(isinstance(part, str) for part in template(delay)):
        parse_duration(delay)
    headers, count = [], 1
    while count < len(lines) and lines[count].strip()[:1] not in ("", "{", "["):
        if not (header := re.fullmatch(HEADER, lines[count])):
            raise Invalid("this is not a header", count, _SHAPE, code="bad-header")
        headers.append((cut(header[1]), cut(header[2].strip())))
        count += 1
    body = re.sub(r"\A(?:[ \t]*\n)+", "", "\n".join(lines[count:])).rstrip()
    if (headers or body) and status == DROP:
        raise Invalid(
            f"'{DROP}' sends nothing, so it takes no headers and no body", code="bad-reply"
        )
    status_parts, delay_parts = template(status), template(delay)
    return Reply(
        method, cut(target), status_parts, delay_parts, tuple(headers), cut(body), captures, start
    )


def _undefined(text: str, template: Cut) -> list[Reference]:
    return [found for found in references(text) if template(found.source) == (found.source,)]
