"""Directives that hold requests to a description, and stand in for a provider."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from cctr.directives.entry import NAME, Arguments, Content, Effect, Entry, Reach, Values
from cctr.directives.families.http import REQUEST
from cctr.directives.families.services import SERVICE
from cctr.model.document import Template
from cctr.model.plan import Case
from cctr.model.settings import Action, Language
from cctr.model.source import Invalid, Span
from cctr.syntax.replies import parse_replies

TITLE = "Contracts"
MOCKING = Action(
    "mock", "%mock", Language.DATA, parse_replies, ends=False, slips="mocks",
    urls=lambda replies: (reply.target for reply in replies or ()),
)  # fmt: skip


class Source(NamedTuple):
    """The file or URL of a description, that of its overlay if any, and their directive."""

    location: Template
    span: Span
    overlay: Template = ()

    def path_of(self, text: str) -> str | None:
        """The file that a location names once it is filled, or None if it is a URL."""
        if re.match("(?i)https?://", text):
            return None
        return os.path.normpath(os.path.join(os.path.dirname(self.span.path), text))

    def known_path(self, location: Template) -> str | None:
        """The file that a location names, unless it is a URL or waits for a value."""
        texts = [part for part in location if isinstance(part, str)]
        return self.path_of("".join(texts)) if 0 < len(texts) == len(location) else None


def _source(arguments: Arguments) -> Source | None:
    if arguments.text == "off":
        return None
    text, source = arguments.read(r"[^\0]+")[0], Source((), arguments.span)
    both = re.fullmatch(r'("[^"]+"|[^"].*?)\s+with(?:\s+(.+))?', text)
    # A file's own name may have the word in it.
    if not both or os.path.isfile(source.path_of(text) or ""):
        return source._replace(location=_location(text, arguments))
    if both[1] == "off" or not both[2]:
        raise Invalid("", code="bad-arguments")
    return Source(_location(both[1], arguments), arguments.span, _location(both[2], arguments))


def _location(text: str, arguments: Arguments) -> Template:
    return arguments.template(re.sub(r'^"(.+)"$', r"\1", text))


def _files(source: Source | None) -> Iterator[str]:
    if source:
        yield from filter(None, map(source.known_path, (source.location, source.overlay)))


def service_name(case: Case) -> str:
    """The name of the service or the mock that a case starts, or nothing."""
    return case.settings[SERVICE] or case.settings[MOCK]


# fmt: off
OPENAPI = Entry[Source | None](
    ("%openapi FILE", "%openapi URL", "%openapi FILE with OVERLAY", "%openapi off"),
    "Hold every request and its response to this description of the API, and count its coverage.",
    _source, None, values=Values.DATA, reads=_files, for_cleanup=True, examiner="openapi_examiner",
    content=Content.URL, applies=lambda action: action is REQUEST or action is MOCKING,
    is_inherited=lambda header: header.action is not MOCKING,
    effect=lambda source: Effect.CHECKS if source else Effect.EXCUSES)
MOCK = Entry[str](
    ("%mock NAME",),
    "The command is a list of replies, which a server at `NAME.url` gives.",
    lambda arguments: arguments.read(NAME)[0], "", reach=Reach.CASE, values=Values.NONE,
    makes=MOCKING, applies=lambda action: action is MOCKING, defines=lambda name: [name])
