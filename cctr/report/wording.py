"""The pieces of text that all reports share: styled lines, printable text and diagnostics."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from cctr.model.source import Diagnostic

# What XML or UTF-8 cannot hold, what some readers take for a line's end, and what reorders a line.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_UNDECODED_BYTES = range(0xDC80, 0xDD00)
_SOURCE_WIDTH = 160


class Style(StrEnum):
    """The kind of a line, which sets its colour. `CODE` is text that may not be folded."""

    PROSE = auto()
    CODE = auto()
    TITLE = auto()
    ERROR_TITLE = auto()
    WARNING_TITLE = auto()
    PASSED = auto()
    FAILED = auto()
    SKIPPED = auto()
    UPDATED = auto()
    ERROR = auto()
    FACT = auto()
    OLD = auto()
    NEW = auto()
    SAME = auto()
    GAP = auto()


class StyledLine(NamedTuple):
    """A line of the console, with what a terminal needs to colour it.

    `lead` is a sign, label or margin before the text. `marks` are the stretches of text to
    highlight.
    """

    lead: str = ""
    text: str = ""
    style: Style = Style.PROSE
    marks: Sequence[tuple[int, int]] = ()

    def __str__(self) -> str:
        return self.lead + self.text


BLANK = StyledLine()
_SIGNS = {Style.PASSED: "✓ ", Style.FAILED: "✗ ", Style.SKIPPED: "⊘ ", Style.UPDATED: "↺ "}


def signed(style: Style, text: str) -> StyledLine:
    """A line that begins with the sign of its style, such as ✓."""
    return StyledLine(_SIGNS[style], text, style)


def block(title: str, lines: Iterable[str], style: Style = Style.TITLE) -> list[StyledLine]:
    """Indented lines under a title, or nothing if there are none."""
    body = [StyledLine("  ", line) for line in lines]
    return [BLANK, StyledLine(f"{title}:", "", style), *body] if body else []


def printable(text: str) -> str:
    """The text with an escape for each character that a report cannot hold safely."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _spelled, text)


def _spelled(character: re.Match[str]) -> str:
    code = ord(character[0])
    if code < 0x100 or code in _UNDECODED_BYTES:
        return f"\\x{code & 0xFF:02x}"
    return f"\\u{code:04x}"


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def diagnostic_text(diagnostic: Diagnostic) -> str:
    return printable_lines((located(diagnostic), *excerpt(diagnostic)))


def printable_lines(lines: Iterable[str]) -> str:
    return printable("\n".join(lines).rstrip("\n"))


def excerpt(diagnostic: Diagnostic) -> list[str]:
    """The lines below a diagnostic's message: the quoted source line and the hint."""
    return [*quotation(diagnostic), *diagnostic.hint.splitlines()]


def quotation(diagnostic: Diagnostic) -> Iterator[str]:
    """The line that a diagnostic points into, and a caret under the place."""
    source, line, column = diagnostic.source, diagnostic.span.line, diagnostic.span.column
    if source:
        start = max(0, column - 1 - _SOURCE_WIDTH // 2) if len(source) > _SOURCE_WIDTH else 0
        shown = "".join(
            c if c.isprintable() or c == "\t" else "�" for c in source[start:][:_SOURCE_WIDTH]
        )
        margin = "".join(map(_blank, shown[: column - 1 - start]))
        yield f"{line} | {shown}"
        yield f"{' ' * len(str(line))} | {margin}^"


def _blank(character: str) -> str:
    """White space that is as wide on a terminal as the character."""
    if character == "\t":
        return character
    return "" if combining(character) else "  " if east_asian_width(character) in "WF" else " "


def located(diagnostic: Diagnostic) -> str:
    """A diagnostic as `file:line:column: message`, which editors can follow."""
    return (f"{diagnostic.span}: " if diagnostic.span.path else "") + diagnostic.message


def quoted(word: str) -> str:
    """The word quoted for bash and zsh, in characters that can be shown and copied."""
    if word.isprintable():
        # To zsh, a bare `=name` is the path of a program.
        return f"'{word}'" if re.fullmatch(r"=[^']*", word) else shlex.quote(word)
    pieces = (
        c if c.isprintable() and c not in "'\\!" else "".join(f"\\x{b:02x}" for b in os.fsencode(c))
        for c in word
    )
    return f"$'{''.join(pieces)}'"


def inert(text: str) -> str:
    """The text with a backslash in whatever GitHub Actions would obey as a command."""
    return re.sub(r"(?m)^([^\S\n]*)(?=::)|(##)(?=\[)", r"\1\2\\", text)
