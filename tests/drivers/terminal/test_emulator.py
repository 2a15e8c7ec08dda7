"""The screen that escape sequences draw, and the codes of the keys."""

import pytest

from cctr.drivers.terminal.conversation import Keyboard
from cctr.drivers.terminal.emulator import Screen

DRAWINGS = {
    "10%\r50%\r100%  \r\n\r\n": "100%",
    "0123456789ab": "0123456789\nab",
    "a\r\nb\r\nc\r\nd\r\ne": "b\nc\nd\ne",
    "shell\x1b[?1049h\x1b[Hpager": "pager",
    "shell\x1b[?1049h\x1b[Hpager\x1b[?1049l!": "shell!",
    "-\x1b[4b": "-----",
    "\x1b(0lqk+\x1b(Bq": "┌─┐+q",
    "\x0eq\x0f": "q",
    "⚠\ufe0f error\x01!": "⚠\ufe0f error!",
    "日本語abc日": "日本語abc\n日",
    "a\r\nb\r\nc\x1b[2S": "c",
    "a\x1b[T": "\na",
    "a\x1b[H\x1b[M": "",
    "a\x1b[3Jb": "ab",
    "a\x1b[s\x1b[3;3Hb\x1b[uc\x1b[H\x1b[ud": "ad\n\n  b",
    "a\x1bEb\t\x1b[Zc": "a\nc",
    "\x1b[38:2::1:2:3ma\x1b[>4;2m\x1b[?4m\x1b[<u\x1b[2 q\x1b[?u\x1b[?12$pb": "ab",
    "\x1bP+q544e\x1b\\a\x1b]8;;url\x07b\x1b]R\x07": "ab",
    "\x1b[1;2;3Aa\x1b[7Kb\x1b[?3hc": "abc",
}


@pytest.mark.parametrize(("written", "seen"), DRAWINGS.items())
@pytest.mark.parametrize("size", [1, 1000])
def test_what_is_drawn_however_it_is_cut(written, seen, size):
    screen, data = Screen(10, 4, print), written.encode()
    for start in range(0, len(data), size):
        screen.feed(data[start : start + size])
        screen.text()
    assert screen.text() == seen


def test_the_screen_says_where_its_cursor_is():
    replies = []
    Screen(10, 4, replies.append).feed(b"\r\nab\x1b[6n")
    assert replies == ["\x1b[2;3R"]


def test_arrows_follow_the_cursor_mode():
    keyboard, codes = Keyboard(), []
    for output in (b"\x1b[?12h", b"\x1b[?25;", b"1h", b"text", b"\x1b[?1l"):
        keyboard.follow(output)
        codes.append(keyboard.code("up"))
    assert codes == ["\x1b[A", "\x1b[A", "\x1bOA", "\x1bOA", "\x1b[A"]
