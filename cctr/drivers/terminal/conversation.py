"""Wait for a program's prompts on a terminal, type the replies, and wait for its screen."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from cctr.directives.families.terminals import APPLICATION_KEYS, KEYS
from cctr.drivers.shell.launching import encode
from cctr.model.observation import Cause
from cctr.process.child import Limits
from cctr.process.pty import Pty

Find = Callable[[str], int | None]

_SLICE_SECONDS = 0.01
# A program often prints its prompt a moment before it turns the echo off or starts to read.
_TYPING_DELAY = 0.05
_KEY_DELAY = 0.01
# A key that follows Escape any sooner is taken for that key with Alt.
_ESCAPE_DELAY = 0.2
_REST_SECONDS = 0.25
# How long a program that never stops working can hold back a key, and a verdict.
_KEY_PATIENCE = 1.0
_REST_PATIENCE = 5.0


class Prompt(NamedTuple):
    """A question to wait for, the text to type then, and the keys to press after that."""

    shown: str
    find: Find
    text: str
    keys: tuple[str, ...]


class View(Protocol):
    """A reading of a terminal's output: its transcript or its screen."""

    def feed(self, output: bytes) -> bool:
        """Take in more output, and say whether that changed the view."""

    def take_prompt(self, find: Find, idle: float) -> bool:
        """Whether the prompt has come, given for how many seconds nothing has happened."""


class _Ended(Exception):
    """Raised when the conversation is over, with the cause if the runner gave up."""

    def __init__(self, cause: Cause | None) -> None:
        self.cause = cause


class Conversation:
    """The exchange with one program on a terminal.

    `dialog` holds the prompts not yet answered. Each may take `patience` seconds to come.
    """

    def __init__(self, view: View, dialog: Iterable[Prompt], limits: Limits, patience: float):
        self.dialog = deque(dialog)
        self.size = 0
        self.pressed: set[str] = set()
        self._view = view
        self._limits = limits
        self._patience = patience
        self._keyboard = Keyboard()
        self._changed = time.monotonic()
        self._deadline = self._changed + limits.seconds

    def hear(self, output: bytes) -> None:
        if self.size <= self._limits.max_output:
            self.size += len(output)
            self._keyboard.follow(output)
            if self._view.feed(output):
                self._changed = time.monotonic()

    def idle(self) -> float:
        return time.monotonic() - self._changed

    def hold(self, pty: Pty, is_done: Callable[[], bool]) -> Cause | None:
        """Answer all prompts, then listen until the program ends or `is_done` says so.

        The result is why the runner gave up before that, if it did.
        """
        try:
            while self.dialog:
                self._answer(pty, self.dialog[0])
            while not is_done():
                self._listen(pty)
        except _Ended as ended:
            return ended.cause
        return None

    def has_rested(self) -> bool:
        return self.idle() >= _REST_SECONDS

    def is_at_rest(self, pty: Pty) -> bool:
        """Whether the program is quiet and idle, and not just waiting for a busy machine."""
        if not self.has_rested() or pty.has_unread_keys():
            return False
        return self.idle() > _REST_PATIENCE or not pty.is_busy()

    def _answer(self, pty: Pty, prompt: Prompt) -> None:
        give_up = time.monotonic() + self._patience
        while not self._view.take_prompt(prompt.find, self.idle()):
            if time.monotonic() > give_up:
                raise _Ended(Cause.TIMEOUT)
            self._listen(pty)
        self._settle(pty, _TYPING_DELAY)
        self.dialog.popleft()
        pty.untyped += encode(prompt.text)
        for key in prompt.keys:
            self.pressed.add(key)
            pty.untyped += encode(self._keyboard.code(key))
            self._settle(pty, _ESCAPE_DELAY if key == "esc" else _KEY_DELAY)
            self._changed = time.monotonic()

    def _settle(self, pty: Pty, delay: float) -> None:
        """Give the program time to take in what has happened."""
        since = started = time.monotonic()
        while (now := time.monotonic()) < started + _KEY_PATIENCE:
            if pty.has_unread_keys():
                since = now
            elif now >= since + delay and not pty.is_busy():
                return
            self._listen(pty)

    def _listen(self, pty: Pty) -> None:
        pty.exchange(_SLICE_SECONDS)
        if self.size > self._limits.max_output:
            raise _Ended(Cause.LIMIT)
        if pty.status() is not None:
            raise _Ended(None)
        if self._limits.alarm.is_set:
            raise _Ended(Cause.INTERRUPT)
        if time.monotonic() > self._deadline:
            raise _Ended(Cause.TIMEOUT)


_CURSOR_MODE = re.compile(rb"\x1b\[\?(?:\d*;)*1(?:;\d*)*([hl])|\x1bc")
_LONGEST_SEQUENCE = 64


class Keyboard:
    """The codes that keys send. A program's output chooses between two sets for the arrows."""

    def __init__(self) -> None:
        self._is_in_application_mode = False
        self._tail = b""

    def follow(self, output: bytes) -> None:
        text = self._tail + output
        if changes := _CURSOR_MODE.findall(text):
            self._is_in_application_mode = changes[-1] == b"h"
        self._tail = text[-_LONGEST_SEQUENCE:]

    def code(self, key: str) -> str:
        if self._is_in_application_mode and key in APPLICATION_KEYS:
            return APPLICATION_KEYS[key]
        if not key.startswith("alt-"):
            return KEYS.get(key, key)
        plain = KEYS.get(key := key.removeprefix("alt-"), key)
        # xterm puts a modifier inside a key's own sequence.
        if found := re.fullmatch(r"\x1b[\[O](\d*)([A-Z~])", plain):
            return f"\x1b[{found[1] or 1};3{found[2]}"
        return f"\x1b{plain}"
