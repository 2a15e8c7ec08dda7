"""Directives for commands that run on a terminal."""

from typing import NamedTuple

from cctr.directives.arguments import Arguments, one_of
from cctr.directives.entry import Entry, Reach, Values
from cctr.model.document import Template
from cctr.model.settings import Action, Setting
from cctr.syntax.literals import REGEX, STRING, unquote

TITLE = "Terminals"
TERMINAL = Action("terminal", "%pty")

_KEYS = {
    "enter": "\r",
    "tab": "\t",
    "esc": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    **{f"ctrl-{chr(code + 96)}": chr(code) for code in range(1, 27)},
}


class Exchange(NamedTuple):
    """A prompt to wait for on a terminal, and what to type then."""

    prompt: Template
    is_regex: bool
    reply: Template


def _size(arguments: Arguments) -> tuple[int, int]:
    columns, rows = arguments.read(r"(?:([1-9][0-9]{0,3})\s*[x×]\s*([1-9][0-9]{0,3}))?").groups()
    return int(columns or 80), int(rows or 24)


def _exchange(arguments: Arguments, prompt: str, reply: Template) -> tuple[Exchange, ...]:
    is_regex = prompt.startswith("/")
    template = arguments.regex(prompt[1:-1]) if is_regex else arguments.template(unquote(prompt))
    return (Exchange(template, is_regex, reply),)


def _answer(arguments: Arguments) -> tuple[Exchange, ...]:
    prompt, reply = arguments.read(rf"({STRING}|{REGEX})\s+({STRING})").groups()
    return _exchange(arguments, prompt, (*arguments.template(unquote(reply)), _KEYS["enter"]))


def _press(arguments: Arguments) -> tuple[Exchange, ...]:
    prompt, keys = arguments.read(rf"({STRING}|{REGEX})\s+(\S.*)").groups()
    sent = [
        key if len(key) == 1 else _KEYS[one_of(key, _KEYS, "key")]
        for key in arguments._replace(text=keys).items(".+")
    ]
    return _exchange(arguments, prompt, tuple(sent))


def _is_terminal(action: Action) -> bool:
    return action is TERMINAL


# fmt: off
PTY = Entry(
    ("%pty", "%pty 120x40"),
    "Run the command on a pseudo-terminal, of 80 by 24 unless given.",
    _size, (80, 24), makes=TERMINAL, applies=_is_terminal)
DIALOG = Setting[tuple[Exchange, ...]](())
ANSWER = Entry(
    ('%answer "PROMPT" "TEXT"', '%answer /REGEX/ "TEXT"'),
    "Wait for the prompt, then type a line.",
    _answer, (), reach=Reach.CASE, values=Values.DATA, adds=True, into=DIALOG,
    applies=_is_terminal, needs=("pty",))
PRESS = Entry(
    ('%press "PROMPT" down enter',),
    "Wait for the prompt, then press keys: `enter`, `tab`, `esc`, `space`, `backspace`, "
    "`up`, `down`, `left`, `right`, `ctrl-a` to `ctrl-z`, or single characters.",
    _press, (), reach=Reach.CASE, values=Values.DATA, adds=True, into=DIALOG,
    applies=_is_terminal, needs=("pty",))
