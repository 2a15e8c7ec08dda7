"""A line of the console's text, with what a terminal needs to know to colour it."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple


class Style(StrEnum):
    """What a line is. `CODE` is text that may not be folded, such as a quoted source line."""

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


class Line(NamedTuple):
    """A `lead`, which is a mark, label or margin, and a text. `marks` are stretches of the text."""

    lead: str = ""
    text: str = ""
    style: Style = Style.PROSE
    marks: Sequence[tuple[int, int]] = ()

    def __str__(self) -> str:
        return self.lead + self.text


BLANK = Line()
_SIGNS = {Style.PASSED: "✓ ", Style.FAILED: "✗ ", Style.SKIPPED: "⊘ ", Style.UPDATED: "↺ "}


def signed(style: Style, text: str) -> Line:
    """A line that begins with the sign of its style, such as ✓."""
    return Line(_SIGNS[style], text, style)


def block(title: str, lines: Iterable[str], style: Style = Style.TITLE) -> list[Line]:
    """Indented lines under a title, or nothing if there are none."""
    body = [Line("  ", line) for line in lines]
    return [BLANK, Line(f"{title}:", "", style), *body] if body else []
