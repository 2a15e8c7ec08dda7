"""Places in a file, and what is said about them."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Span(NamedTuple):
    """A place in a file. Line 0 means the file as a whole."""

    path: str
    line: int = 0
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}" if self.line else self.path

    def after(self, text: str, offset: int) -> "Span":
        """The place of `text[offset]`, given that `text` starts here."""
        breaks = text.count("\n", 0, offset)
        if not breaks:
            return Span(self.path, self.line, self.column + offset)
        return Span(self.path, self.line + breaks, offset - text.rfind("\n", 0, offset))


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Diagnostic(NamedTuple):
    """A remark on a place. `kind` groups remarks, and `source` is the line that it points into."""

    severity: Severity
    kind: str
    message: str
    span: Span
    hint: str = ""
    source: str = ""


PARSE = "parse"


def parse_error(message: str, span: Span, hint: str = "") -> Diagnostic:
    return Diagnostic(Severity.ERROR, PARSE, message, span, hint)


def warning(kind: str, message: str, span: Span, hint: str = "") -> Diagnostic:
    return Diagnostic(Severity.WARNING, kind, message, span, hint)


def has_error(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)


class Invalid(Exception):
    """Text that has no meaning. The caller knows where the text starts, and `offset` counts on."""

    def __init__(self, message: str, offset: int = 0, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
        self.hint = hint

    def at(self, start: Span) -> Diagnostic:
        return parse_error(
            self.message, start._replace(column=start.column + self.offset), self.hint
        )
