"""Find the line, event or message at which `%until` matches a stream."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cctr.model.limits import REGEX_SECONDS
from cctr.model.observation import Filled, Refused
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex

if TYPE_CHECKING:
    from regex import Pattern

LINE_END = re.compile(rb"\n")
EVENT_END = re.compile(rb"\n\r?\n|\r\r")
_LONGEST_END = 4
# What a pattern may look behind it.
_CONTEXT = 256


def pattern_of(parts: Filled) -> "Pattern[str]":
    """A value counts as text, and `^` and `$` hold at each line."""
    pieces = (part if isinstance(part, str) else re.escape(part.text) for part in parts)
    try:
        return compile_regex("(?m)" + "".join(pieces))
    except Invalid as invalid:
        raise Refused(invalid.message) from None


class Until:
    """A search through a stream. The result does not depend on how the stream came in pieces."""

    def __init__(self, pattern: "Pattern[str]", end: re.Pattern[bytes], encoding: str) -> None:
        self._pattern = pattern
        self._end = end
        self._encoding = encoding
        self._pending = bytearray()
        self._searched = 0
        self._window = ""
        self._start = 0

    def feed(self, piece: bytes) -> int | None:
        """The length of the stream to the end of the first unit that completes a match."""
        fresh = max(0, len(self._pending) - _LONGEST_END)
        self._pending += piece
        ends = [found.end() for found in self._end.finditer(self._pending, fresh)]
        return self._search(ends) if ends else None

    def finish(self) -> bool:
        """Whether it matches now that the stream has ended. A last line needs no line break."""
        return self._end is LINE_END and self._search([len(self._pending)]) is not None

    def _search(self, ends: list[int]) -> int | None:
        whole = self._text(0, ends[-1])
        if self._matches(self._window + whole):
            for end, unit in self._units(ends):
                if self._matches(self._window + unit):
                    return self._searched + end
                self._advance(unit)
        else:
            self._advance(whole)
        self._searched += ends[-1]
        del self._pending[: ends[-1]]
        return None

    def _units(self, ends: list[int]) -> Iterator[tuple[int, str]]:
        for start, end in zip([0, *ends], ends, strict=False):
            yield end, self._text(start, end)

    def _text(self, start: int, end: int) -> str:
        text = self._pending[start:end].decode(self._encoding, "backslashreplace")
        return text.replace("\r\n", "\n")

    def _matches(self, text: str) -> bool:
        return self._find(text, partial=False) is not None

    def _advance(self, text: str) -> None:
        """Drop the text in which no match can begin, so that a long stream costs its length."""
        window = self._window + text
        begun = self._find(window, partial=True)
        start = len(window) if begun is None else begun
        self._start = min(start, _CONTEXT)
        self._window = window[start - self._start :]

    def _find(self, text: str, partial: bool) -> int | None:
        try:
            found = self._pattern.search(text, self._start, partial=partial, timeout=REGEX_SECONDS)
        except TimeoutError:
            raise Refused("the pattern of %until takes too long to search for") from None
        return found.start() if found else None
