"""Read the files of a suite, once each."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Mapping

from cctr.directives.families.shells import SOURCE
from cctr.model.document import Document
from cctr.model.limits import FILE_BYTES
from cctr.model.plan import STDIN_PATH
from cctr.model.settings import Settings
from cctr.model.source import Diagnostic, Span, parse_error, warning
from cctr.plan.discover import STDIN
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.sources import SETUPS, SETUPS_AND_TEARDOWNS, format_of
from cctr.syntax.decoding import Unreadable, decode

_FENCE_IN_ANY_ENCODING = rb"(?m)^(?:\xef\xbb\xbf)?===+[ \t]*\r?$|=\0{1,3}=\0{1,3}="


def _cannot_read(path: str, error: Exception, blame: Span) -> Diagnostic:
    cause, hint = getattr(error, "strerror", error), ""
    if "\0" in path:
        cause = "a path cannot hold a NUL"
    elif isinstance(error, FileNotFoundError) and os.path.islink(path):
        cause = "it is a link that leads nowhere"
    elif isinstance(error, FileNotFoundError):
        hint = "the path counts from the folder of the corpus file"
    return parse_error(f"cannot read {path}: {cause}", blame, hint, code="unreadable")


def sourced(settings: Settings, contents: Mapping[str, bytes]) -> list[str]:
    """The text of each `%source` file. One that could not be read is empty."""
    return [contents.get(path, b"").decode(errors="replace") for path in settings[SOURCE]]


class Loader:
    """Reads the files of one suite, and collects their paths and the suite's diagnostics."""

    def __init__(
        self, drafts: Drafts = NO_DRAFTS, contents: dict[str, bytes] | None = None
    ) -> None:
        self.drafts = drafts
        self.diagnostics: list[Diagnostic] = []
        self.inputs: dict[str, None] = {}
        self.contents = {} if contents is None else contents
        # Whether a file could not be read.
        self.has_missed = False
        self.tables: set[str] = set()
        self._lines: dict[str, list[bytes]] = {}

    def read(self, path: str, blame: Span, any_kind: bool = False) -> bytes | None:
        if path not in self.contents and (draft := self.drafts.get(path)) is not None:
            self.contents[path] = draft
        if path not in self.contents:
            try:
                # Opening a pipe that was merely found would wait for ever.
                if not any_kind and not stat.S_ISREG(os.stat(path).st_mode):
                    raise OSError(0, "it is not a regular file")
                with open(path, "rb") as file:
                    self.contents[path] = file.read(FILE_BYTES + 1)
            except (OSError, ValueError) as error:
                self.diagnostics.append(_cannot_read(path, error, blame))
                self.has_missed = True
                return None
        self.inputs[path] = None
        return self.contents[path]

    def still_has(self, contents: Mapping[str, bytes]) -> bool:
        """Whether these files have these contents."""
        return all(self.read(path, Span(path)) == content for path, content in contents.items())

    def absorb(self, other: "Loader") -> None:
        self.diagnostics += other.diagnostics
        self.inputs |= other.inputs
        self.tables |= other.tables

    def text(self, path: str, blame: Span) -> str | None:
        content = self.read(path, blame)
        try:
            return None if content is None else decode(content, path)
        except Unreadable as unreadable:
            self.diagnostics.append(unreadable.diagnostic)
            return None

    def document(self, path: str, named: bool) -> Document | None:
        """The parsed file, or None if it is empty. It is `named` if the command line gave it."""
        if path == STDIN:
            path = STDIN_PATH
            self.contents[path] = sys.stdin.buffer.read(FILE_BYTES + 1) if sys.stdin else b""
        elif self.read(path, Span(path, 1), any_kind=named) is None:
            return None
        content, name = self.contents[path], os.path.basename(path)
        try:
            text = decode(content, path)
        except Unreadable as unreadable:
            if named or name in SETUPS_AND_TEARDOWNS or re.search(_FENCE_IN_ANY_ENCODING, content):
                self.diagnostics.append(unreadable.diagnostic)
                return None
            text = ""
        document = format_of(path).parse(text, path, name in SETUPS, self.drafts.is_unsaved(path))
        self.diagnostics += document.diagnostics
        if document.cases or document.directives:
            return document
        if not document.diagnostics:
            message = "there is no '===' line in this file"
            self.diagnostics.append(
                parse_error(f"{message}, so it holds no case", Span(path, 1), code="no-cases")
                if named
                else warning("ignored-file", f"{message}, so it was passed over", Span(path))
            )
        return None

    def distinct(self) -> list[Diagnostic]:
        """The diagnostics in order of place, each once however many cases or rows it concerns."""
        unique: dict[tuple[Span, str], Diagnostic] = {}
        for found in self.diagnostics:
            unique.setdefault((found.span, found.message), found)
        return sorted(map(self.quoted, unique.values()), key=lambda found: found.span)

    def quoted(self, diagnostic: Diagnostic) -> Diagnostic:
        """The diagnostic with the line that it points into, but for a row: a cell may be secret."""
        path, line = diagnostic.span[:2]
        if not line or path in self.tables or len(self.contents.get(path, b"")) > FILE_BYTES:
            return diagnostic
        source = self.line(path, line)
        if source.lstrip().startswith("|") or (
            source.count("|") > 1 and source.rstrip().endswith("|")
        ):
            return diagnostic
        return diagnostic._replace(source=source)

    def find(self, pattern: str, path: str, lines: Iterable[int]) -> Span | None:
        """The span of the pattern's group where it first matches in these lines of a file."""
        for number in lines:
            if found := re.search(pattern, self.line(path, number)):
                return Span(path, number).part("", *found.span(1))
        return None

    def line(self, path: str, number: int) -> str:
        """A line of a file that has been read, without its end."""
        if path not in self._lines:
            self._lines[path] = self.contents.get(path, b"").split(b"\n")
        line = b"".join(self._lines[path][number - 1 : number]).partition(b"\r")[0]
        return line.decode("utf-8-sig", "replace")
