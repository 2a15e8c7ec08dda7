"""What a terminal sends when a key is pressed."""

import re

from cctr.model.keys import APPLICATION_KEYS, KEYS

_CURSOR_MODE = re.compile(rb"\x1b\[\?(?:\d*;)*1(?:;\d*)*([hl])|\x1bc")
_LONGEST_SEQUENCE = 64


class Keyboard:
    """A program chooses, by what it prints, which of two sets of codes the arrows send."""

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
