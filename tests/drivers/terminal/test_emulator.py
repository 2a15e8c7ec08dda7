"""The screen that escape sequences draw, and the codes of the keys."""

import subprocess
from itertools import count, product
from pathlib import Path

import pytest
from harness import require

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
    "\x1b[1;2r\x1b[0;0ra\r\nb\r\nc": "a\nb\nc",
    "\x1b[?6h\x1b[2da": "\na",
    "日\u0301本\x1b[2Gx": " x本",
}


@pytest.mark.parametrize(("written", "seen"), DRAWINGS.items())
@pytest.mark.parametrize("size", [1, 1000])
def test_what_is_drawn_however_it_is_cut(written, seen, size):
    screen, data = Screen(10, 4, print), written.encode()
    for start in range(0, len(data), size):
        screen.feed(data[start : start + size])
        screen.text()
    assert screen.text() == seen


@pytest.fixture(scope="module")
def tmux(tmp_path_factory):
    """Gives the text that tmux shows for some output, on a screen of 10 by 5."""
    require("tmux")
    command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path_factory.mktemp("tmux") / "s"]
    titles = map(str, count())

    def ask(*words):
        return subprocess.check_output([*command, *words], encoding="utf-8", timeout=30)

    def shown(written):
        title = next(titles)
        terminal.write_bytes(f"\x1bc{written}\x1b]2;{title}\x07".encode())
        for _ in range(1000):
            seen, *rows = ask("display", "-p", "#T", ";", "capture-pane", "-p").split("\n")
            if seen == title:
                return "\n".join(rows).rstrip("\n")
        pytest.fail("tmux did not draw the output")

    terminal = Path(ask("new", "-dx10", "-y5", "-PF#{pane_tty}", "cat").strip())
    yield shown
    ask("kill-server")


def drawn(written):
    screen = Screen(10, 5, print)
    screen.feed(written.encode())
    return screen.text()


@pytest.mark.parametrize("final", "@ABCDEFGHJKLMPSTXZ`bdfgr")
def test_omitted_parameters_mean_what_they_do_in_tmux(tmux, final):
    filled = "\r\n".join(letter * 7 for letter in "abcde")
    # Whether inserting or deleting a line moves the cursor is the one thing terminals differ in.
    then = "\r" * (final in "LM") + "X\x1b[5;9HY\r\nZ\x1b[H\x1bMW"
    for parameters in ("", "0", "2", ";", "2;", ";3", "0;", ";;", "2;3;"):
        written = f"{filled}\x1b[2;4r\x1b[3;3Hx\x1b[{parameters}{final}{then}"
        assert drawn(written) == tmux(written), parameters


def test_a_cursor_outside_the_margins_moves_as_in_tmux(tmux):
    for row, move in product((1, 5), ("\x1b[A", "\x1b[B", "\r\n", "\x1bM", "\x1b7\x1b[3H\x1b8")):
        written = f"\x1b[3;4r\x1b[{row}Ha{move}b"
        assert drawn(written) == tmux(written), (row, move)


WIDE = "a日本語b字"
FIRST_HALVES = (1, 3, 5, 8)


@pytest.mark.parametrize("text", ["x", "xy", "é", "中", "x中y"])
def test_overwriting_half_of_a_wide_character_is_as_in_tmux(tmux, text):
    for x in range(10):
        written = f"{WIDE}\x1b[{x + 1}G{text}"
        assert drawn(written) == tmux(written), x


# Each operation, with the edges at which it parts a row when the cursor is at x.
PARTINGS = {
    "\x1b[X": lambda x: (x, x + 1),
    "\x1b[2X": lambda x: (x, x + 2),
    "\x1b[P": lambda x: (x, x + 1),
    "\x1b[2P": lambda x: (x, x + 2),
    "\x1b[@": lambda x: (x, 9),
    "\x1b[@\x1b[P": lambda x: (x, 9),
    "\x1b[4hx": lambda x: (x, 9),
    "\x1b[K": lambda x: (x,),
    "\x1b[J": lambda x: (x,),
    "\x1b[1K": lambda x: (x + 1,),
    "\x1b[1J": lambda x: (x + 1,),
}


@pytest.mark.parametrize("operation", PARTINGS)
def test_a_wide_character_that_is_parted_becomes_two_blanks(tmux, operation):
    """tmux keeps the other half, which has no text to compare, so it is given the blanks."""
    for x in range(9):
        parted = [half for half in FIRST_HALVES if half + 1 in PARTINGS[operation](x)]
        blanks = "".join(f"\x1b[{half + 1}G  " for half in parted)
        rest = f"\x1b[{x + 1}G{operation}"
        assert drawn(WIDE + rest) == tmux(WIDE + blanks + rest), x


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
