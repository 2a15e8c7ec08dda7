"""Directives for commands that run on a terminal, and the keys that they can name."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from cctr.directives.entry import Arguments, Entry, Header, Reach, Values, one_of
from cctr.directives.families.shells import COMMAND, TERMINAL
from cctr.model.document import Template
from cctr.model.settings import Action, Setting, Settings
from cctr.model.source import Invalid
from cctr.syntax.literals import REGEX, STRING, unquote

_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_HIGH_FUNCTION_KEYS = (15, 17, 18, 19, 20, 21, 23, 24)

APPLICATION_KEYS = {name: f"\x1bO{letter}" for name, letter in _CURSOR_KEYS.items()}
KEYS = {
    "enter": "\r",
    "tab": "\t",
    "esc": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    **{name: f"\x1b[{letter}" for name, letter in _CURSOR_KEYS.items()},
    "delete": "\x1b[3~",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "shift-tab": "\x1b[Z",
    **{f"f{number}": f"\x1bO{letter}" for number, letter in enumerate("PQRS", 1)},
    **{f"f{number}": f"\x1b[{code}~" for number, code in enumerate(_HIGH_FUNCTION_KEYS, 5)},
    **{f"ctrl-{chr(code + 96)}": chr(code) for code in range(1, 27)},
    "ctrl-space": "\0",
    **{f"ctrl-{chr(code + 64)}": chr(code) for code in range(28, 32)},
}


TITLE = "Terminals"


class DialogStep(NamedTuple):
    """A prompt to wait for on a terminal, the text to type then, and the keys to press after it."""

    prompt: Template
    is_regex: bool
    text: Template
    keys: tuple[str, ...]


def _size(arguments: Arguments) -> tuple[int, int]:
    columns, rows = arguments.read(r"(?:([1-9][0-9]{0,3})\s*[x×]\s*([1-9][0-9]{0,3}))?").groups()
    return int(columns or 80), int(rows or 24)


def _exchange(arguments: Arguments, prompt: str, text: Template, *keys: str) -> tuple[DialogStep]:
    is_regex = prompt.startswith("/")
    template = arguments.regex(prompt[1:-1]) if is_regex else arguments.template(unquote(prompt))
    return (DialogStep(template, is_regex, text, keys),)


def _answer(arguments: Arguments) -> tuple[DialogStep, ...]:
    prompt, reply = arguments.read(rf"({STRING}|{REGEX})\s+({STRING})").groups()
    return _exchange(arguments, prompt, arguments.template(unquote(reply)), "enter")


def _key(word: str) -> str:
    modifier = "alt-" if word.lower().startswith("alt-") and len(word) > 4 else ""
    key = word[len(modifier) :]
    return modifier + (key if len(key) == 1 else one_of(key, KEYS, "key"))


def _press(arguments: Arguments) -> tuple[DialogStep, ...]:
    prompt, keys = arguments.read(rf"({STRING}|{REGEX})\s+(\S.*)").groups()
    return _exchange(arguments, prompt, (), *map(_key, arguments._replace(text=keys).items(".+")))


def _is_shell(action: Action) -> bool:
    return action in (COMMAND, TERMINAL)


def _has_terminal(name: str, header: Header, _: Settings) -> Iterator[Invalid]:
    if header.action is COMMAND:
        yield Invalid(f"'%{name}' needs '%pty'", code="missing-directive")


# fmt: off
PTY = Entry(
    ("%pty", "%pty 120x40"),
    "Run the command on a pseudo-terminal, of 80 by 24 unless given.",
    _size, (80, 24), makes=TERMINAL, applies=lambda action: action is TERMINAL)
DIALOG = Setting[tuple[DialogStep, ...]](())
ANSWER = Entry(
    ('%answer "PROMPT" "TEXT"', '%answer /REGEX/ "TEXT"'),
    "Wait for the prompt, then type a line.",
    _answer, (), reach=Reach.CASE, values=Values.DATA, adds=True, into=DIALOG,
    applies=_is_shell, check=partial(_has_terminal, "answer"))
PRESS = Entry(
    ('%press "PROMPT" down enter',),
    "Wait for the prompt, then press keys, each given by its name or as a single character.",
    _press, (), reach=Reach.CASE, values=Values.DATA, adds=True, into=DIALOG,
    applies=_is_shell, check=partial(_has_terminal, "press"))
