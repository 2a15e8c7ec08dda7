"""Directives that hold requests to a description, and stand in for a provider."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from cctr.directives.arguments import NAME, Arguments
from cctr.directives.entry import Content, Effect, Entry, Reach, Values
from cctr.directives.http import REQUEST
from cctr.model.document import Template
from cctr.model.settings import Action
from cctr.model.source import Span
from cctr.syntax.replies import parse_replies

TITLE = "Contracts"
MOCKING = Action(
    "mock", "%mock", parse_replies, ends=False, slips="mocks",
    urls=lambda replies: (reply.target for reply in replies),
)  # fmt: skip


class Source(NamedTuple):
    """The file or URL of a description, and the directive that names it."""

    location: Template
    span: Span

    def path_of(self, text: str) -> str | None:
        """The file that the location names once it is filled, or None if it is a URL."""
        if re.match("(?i)https?://", text):
            return None
        return os.path.normpath(os.path.join(os.path.dirname(self.span.path), text))

    @property
    def known_path(self) -> str | None:
        """Its file, if that waits for no value."""
        texts = [part for part in self.location if isinstance(part, str)]
        return self.path_of("".join(texts)) if len(texts) == len(self.location) else None


def _source(arguments: Arguments) -> Source | None:
    if arguments.text == "off":
        return None
    name = arguments.read(r"\"([^\0]+)\"|[^\0]+")
    return Source(arguments.template(name[1] or name[0]), arguments.span)


def _files(source: Source | None) -> Iterator[str]:
    if source and (path := source.known_path):
        yield path


# fmt: off
OPENAPI = Entry[Source | None](
    ("%openapi FILE", "%openapi URL", "%openapi off"),
    "Hold every request and its response to this description of the API, and count its coverage.",
    _source, None, values=Values.DATA, reads=_files, for_cleanup=True, examiner="contracts",
    content=Content.URL, applies=lambda action: action is REQUEST or action is MOCKING,
    is_inherited=lambda header: header.action is not MOCKING,
    effect=lambda source: Effect.CHECKS if source else Effect.EXCUSES)
MOCK = Entry[str](
    ("%mock NAME",),
    "The command is a list of replies, which a server at `NAME.url` gives.",
    lambda arguments: arguments.read(NAME)[0], "", reach=Reach.CASE, values=Values.NONE,
    makes=MOCKING, applies=lambda action: action is MOCKING, defines=lambda name: [name])
