"""Stretches of a file, the diagnostics about them, and the edits that mend them."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of a file. Lines and columns count characters from 1, and the end is left out.

    `Span(path)` is the whole file and `Span(path, line)` a whole line. `part` makes the others.
    """

    path: str
    line: int = 0
    column: int = 1
    end_line: int = 0
    end_column: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}" if self.line else self.path

    def part(self, text: str, start: int, end: int) -> "Span":
        """The span of `text[start:end]`, given that `text` starts where this span does."""
        return Span(self.path, *self._place(text, start), *self._place(text, end))

    def rest(self, text: str, start: int = 0) -> "Span":
        """The span from `text[start]` to the end of its line."""
        end = text.find("\n", start)
        return self.part(text, start, len(text) if end < 0 else end)

    def lowered(self, lines: int) -> "Span":
        """The same stretch, so many lines further down."""
        path, line, column, end_line, end_column = self
        return Span(path, line + lines, column, end_line and end_line + lines, end_column)

    def _place(self, text: str, offset: int) -> tuple[int, int]:
        if breaks := text.count("\n", 0, offset):
            return self.line + breaks, offset - text.rfind("\n", 0, offset)
        return self.line, self.column + offset


class Edit(NamedTuple):
    """New text for a span."""

    span: Span
    text: str


class Severity(StrEnum):
    """Whether a diagnostic is an error, a warning or a note."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Diagnostic(NamedTuple):
    """An error, warning or note about a span.

    Reports group diagnostics by `kind`, and `subkind` tells the parse errors apart. `source` is
    the line that the span starts in. Each of `fixes` is one way to do what the hint says.
    """

    severity: Severity
    kind: str
    message: str
    span: Span
    hint: str = ""
    source: str = ""
    subkind: str = ""
    fixes: tuple[Edit, ...] = ()

    @property
    def code(self) -> str:
        """The name of this sort of diagnostic, which stays the same when its words change."""
        return self.subkind or self.kind

    def with_fix(self, text: str | None, span: Span | None = None) -> "Diagnostic":
        """Add the edit that writes `text`, if any, over `span` or the diagnostic's own span."""
        if text is None:
            return self
        return self._replace(fixes=(*self.fixes, Edit(span or self.span, text)))


PARSE = "parse"


def parse_error(message: str, span: Span, hint: str = "", *, code: str) -> Diagnostic:
    return Diagnostic(Severity.ERROR, PARSE, message, span, hint, subkind=code)


def warning(code: str, message: str, span: Span, hint: str = "") -> Diagnostic:
    return Diagnostic(Severity.WARNING, code, message, span, hint)


def note(code: str, message: str, span: Span, hint: str = "") -> Diagnostic:
    return Diagnostic(Severity.NOTE, code, message, span, hint)


def has_error(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)


class Invalid(Exception):
    """A parse error in a piece of text whose place in the file only the caller knows.

    It concerns the piece from `offset` to `end`, or else the first `word` from `offset` on, or else
    the rest of that line. `fix` is the text that belongs there instead.
    """

    def __init__(
        self,
        message: str,
        offset: int = 0,
        hint: str = "",
        *,
        code: str,
        end: int | None = None,
        word: str = "",
        fix: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.hint, self.code = message, hint, code
        self.offset, self.end, self.word, self.fix = offset, end, word, fix

    def at(self, start: Span, piece: str) -> Diagnostic:
        """The diagnostic, given the piece and the place where it starts."""
        offset, end, fix = self.offset, self.end, self.fix
        if self.word:
            found = re.compile(rf"(?<!\w){re.escape(self.word)}(?!\w)").search(piece, offset)
            # A word that came from a table's cell does not stand in the piece.
            offset, end, fix = (*found.span(), fix) if found else (offset, None, None)
        if end is None and offset >= len(piece):
            # What is missing has no place, so the word that it should follow stands for it.
            offset = len(piece) - len("".join(piece.split()[-1:]))
        span = start.rest(piece, offset) if end is None else start.part(piece, offset, end)
        return parse_error(self.message, span, self.hint, code=self.code).with_fix(fix)


class Shift(NamedTuple):
    """Where text that was cut out of a file, such as a Markdown fence, lies in that file.

    Its lines lie `down` lines lower. From line `first` of the file on, each has a margin before it.
    """

    path: str = ""
    down: int = 0
    first: int = 0
    margins: tuple[int, ...] = ()
    # The margin for a line that an edit adds.
    indent: str = ""

    def span(self, span: Span) -> Span:
        if span.path != self.path or not span.line:
            return span
        line, end = span.line + self.down, span.end_line + self.down
        if not span.end_line:
            return span._replace(line=line)
        columns = span.column + self.margin(line), span.end_column + self.margin(end)
        return Span(span.path, line, columns[0], end, columns[1])

    def margin(self, line: int) -> int:
        return self.margins[line - self.first] if 0 <= line - self.first < len(self.margins) else 0

    def diagnostic(self, found: Diagnostic) -> Diagnostic:
        line_end = f"\n{self.indent}"
        fixes = tuple(Edit(self.span(at), new.replace("\n", line_end)) for at, new in found.fixes)
        return found._replace(span=self.span(found.span), fixes=fixes)
