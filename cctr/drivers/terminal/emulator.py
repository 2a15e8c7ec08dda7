"""A terminal emulator: pyte's screen, corrected where it differs from an xterm."""

import codecs
import re
from collections import deque
from collections.abc import Callable
from copy import copy
from typing import Any

import pyte
from pyte import charsets
from pyte.modes import DECAWM, IRM
from pyte.screens import Char, Margins
from wcwidth import wcwidth

_ALTERNATE_SCREEN = {47, 1047, 1049}
_COLUMN_MODE = 3
_HISTORY_ROWS = 200
# pyte would draw the end of these as text, or take them for others. None of them draws anything.
_IGNORED = re.compile(
    r"\x1b(?:[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ %*+\-./]."
    r"|\[(?:[0-?]*m|\?[0-9;]*[^0-9;hlJK -/]|[<=>][0-?]*[@-~]|[0-?]*[ -/]+[@-~]))"
)
_UNFINISHED = re.compile(r"\x1b(?:[\]PX^_][^\x07\x1b]*\x1b?|[ %*+\-./]|\[[0-?]*[ -/]*)?\Z")
# A terminal passes over parameters, even empty ones, after the one or two that a sequence takes.
_SURPLUS = re.compile(r"(\x1b\[[0-9]*(?:;[0-9]*(?=[0-9;]*[Hfr]))?+);[0-9;]*(?=[@-gnr])")
_LONGEST_SEQUENCE = 1 << 16


class Screen:
    """The text that a program's output draws. `reply` gets the terminal's answers to it."""

    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        self._cells = _Xterm(columns, rows, reply)
        self._stream = _EscapeParser(self._cells)
        # The text is decoded here. Otherwise pyte ignores the character set that draws boxes.
        self._stream.use_utf8 = False
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._held = ""
        self._rows: dict[int, str] = {}

    def feed(self, output: bytes) -> None:
        text, self._held = self._held + self._decoder.decode(output), ""
        if unfinished := _UNFINISHED.search(text, max(0, len(text) - _LONGEST_SEQUENCE)):
            text, self._held = text[: unfinished.start()], unfinished[0]
        for piece in re.split(r"(?=\x1b)", _SURPLUS.sub(r"\1", _IGNORED.sub("", text))):
            try:
                self._stream.feed(piece)
            except (TypeError, ValueError, UnboundLocalError):
                # A terminal ignores a sequence with arguments that make no sense, and goes on.
                self._stream.feed(re.sub(r"(?s)\A\x1b?.[^@-~]*.?", "", piece))

    def rows(self) -> list[str]:
        """The rows of the screen, without the spaces at their ends."""
        cells = self._cells
        while cells.dirty:
            number = cells.dirty.pop()
            self._rows[number] = self._text_of(cells.buffer[number])
        return [self._rows[number] for number in range(cells.lines)]

    def scrolled_away(self) -> str:
        """The last rows that have left the screen at its top."""
        return "".join(f"{self._text_of(row)}\n" for row in self._cells.history)

    def _text_of(self, row: dict[int, Char]) -> str:
        used = min(max(row, default=-1) + 1, self._cells.columns)
        return "".join(row[x].data for x in range(used)).rstrip(" ")

    def text(self) -> str:
        return "\n".join(self.rows()).rstrip("\n")


class _EscapeParser(pyte.Stream):
    """The parser of escape sequences, with those that pyte lacks."""

    escape = pyte.Stream.escape | {"E": "next_line"}
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "Z": "back_tab",
        "`": "cursor_to_column",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }


class _Xterm(pyte.Screen):
    """The cells of a screen. A wide character fills two, of which the second has no text."""

    def __init__(self, columns: int, rows: int, reply: Callable[[str], None]) -> None:
        super().__init__(columns, rows)
        self._reply = reply
        self.set_margins()

    def reset(self) -> None:
        super().reset()
        self.set_margins()
        self._has_wide = False
        self.history: deque[dict[int, Char]] = deque(maxlen=_HISTORY_ROWS)
        self._last = ""
        self._main: dict[int, Any] | None = None
        self._main_cursor = copy(self.cursor)

    def write_process_input(self, data: str) -> None:
        self._reply(data)

    def draw(self, data: str) -> None:
        self._last = data[-1:]
        if data.isascii() and data.isprintable() and not self._has_wide:
            return super().draw(data)
        # pyte would drop all the text that follows a character without width.
        for character in data:
            if (width := wcwidth(character)) > 0:
                self._make_room(width)
                super().draw(character)
            elif width == 0 and self.cursor.x:
                row = self.buffer[self.cursor.y]
                x = self.cursor.x - (1 if row[self.cursor.x - 1].data else 2)
                row[x] = row[x]._replace(data=row[x].data + character)
                self.dirty.add(self.cursor.y)
        return None

    def _make_room(self, width: int) -> None:
        """Move the cursor to where a character of this width fits, and free its cells."""
        self._has_wide |= width == 2
        if self.cursor.x + width > self.columns:
            if DECAWM in self.mode:
                self.next_line()
            else:
                self.cursor.x = max(0, self.columns - width)
        if IRM not in self.mode:
            self._split_at(self.cursor.x, self.cursor.x + width)

    def _split_at(self, *edges: int) -> None:
        """Blank each wide character of the cursor's row that lies across one of these edges."""
        row = self.buffer[self.cursor.y]
        for x in edges:
            if not row[x].data:
                row[x - 1] = row[x] = self.default_char

    def insert_characters(self, count: int | None = None) -> None:
        self._split_at(self.cursor.x, max(self.cursor.x, self.columns - (count or 1)))
        super().insert_characters(count)
        # pyte keeps a cell beyond the edge, which a deletion would bring back.
        self.buffer[self.cursor.y].pop(self.columns, None)

    def delete_characters(self, count: int | None = None) -> None:
        self._split_at(self.cursor.x, self.cursor.x + (count or 1))
        super().delete_characters(count)

    def erase_characters(self, count: int | None = None) -> None:
        self._split_at(self.cursor.x, self.cursor.x + (count or 1))
        super().erase_characters(count)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how in (0, 1):
            self._split_at(self.cursor.x + how)
        super().erase_in_line(how)

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        """An omitted margin is the edge of the screen."""
        super().set_margins(top or 1, bottom or self.lines)

    @property
    def _region(self) -> Margins:
        """The rows that scroll."""
        return self.margins or Margins(0, self.lines - 1)

    def cursor_up(self, count: int | None = None) -> None:
        """Move the cursor up. A margin stops it only if it has not passed that margin yet."""
        top = self._region.top if self.cursor.y >= self._region.top else 0
        self.cursor.y = max(self.cursor.y - (count or 1), top)

    def cursor_down(self, count: int | None = None) -> None:
        bottom = self._region.bottom if self.cursor.y <= self._region.bottom else self.lines - 1
        self.cursor.y = min(self.cursor.y + (count or 1), bottom)

    def repeat(self, count: int) -> None:
        self.draw(self._last * (count or 1))

    def define_charset(self, code: str, mode: str) -> None:
        super().define_charset(code, mode)
        # pyte's set for boxes also turns + , - . and 0 into signs, as only Linux's console does.
        if code == "0":
            boxes = charsets.LAT1_MAP[:0x60] + charsets.VT100_MAP[0x60:]
            setattr(self, "g0_charset" if mode == "(" else "g1_charset", boxes)

    def shift_out(self) -> None:
        """Switch to the second character set, if a program has named one."""
        self.charset = int(self.g1_charset is not charsets.VT100_MAP)

    def index(self) -> None:
        top, bottom = self._region
        if self.cursor.y == bottom:
            self.history.append(self.buffer[top])
        super().index()

    def next_line(self) -> None:
        self.carriage_return()
        self.index()

    def back_tab(self, count: int) -> None:
        for _ in range(count or 1):
            self.cursor.x = max((stop for stop in self.tabstops if stop < self.cursor.x), default=0)

    def save_cursor(self, *_: int) -> None:
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self, *_: int) -> None:
        """Restore the cursor even outside the margins, where pyte would move it inside."""
        margins, self.margins = self.margins, Margins(0, self.lines - 1)
        super().restore_cursor()
        self.margins = margins
        self.save_cursor()

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        """Erase a part of the screen. Mode 3 erases only the lines that have scrolled away."""
        if how != 3:
            super().erase_in_display(how)

    def delete_lines(self, count: int | None = None) -> None:
        """Delete rows. pyte moves only those that it has stored, so it gets them all first."""
        self.buffer.update({number: self.buffer[number] for number in range(self.lines)})
        super().delete_lines(count)

    def scroll_up(self, count: int) -> None:
        self._at_top(self.delete_lines, count)

    def scroll_down(self, count: int) -> None:
        self._at_top(self.insert_lines, count)

    def _at_top(self, move: Callable[[int], None], count: int) -> None:
        cursor = copy(self.cursor)
        self.cursor.y = self._region.top
        move(count)
        self.cursor = cursor

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs and self._main is None and _ALTERNATE_SCREEN.intersection(modes):
            self._main, self._main_cursor = dict(self.buffer), copy(self.cursor)
            self._show({})
        super().set_mode(*(mode for mode in modes if mode != _COLUMN_MODE), **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs and self._main is not None and _ALTERNATE_SCREEN.intersection(modes):
            self._show(self._main)
            self._main, self.cursor = None, self._main_cursor
        super().reset_mode(*(mode for mode in modes if mode != _COLUMN_MODE), **kwargs)

    def _show(self, rows: dict[int, Any]) -> None:
        self.buffer.clear()
        self.buffer.update(rows)
        self.dirty.update(range(self.lines))
