"""The places of secrets in a text, and the masks that cover them."""

import re
from bisect import bisect_right
from typing import NamedTuple

# An undeclared secret, or a piece of any, that is shorter than this would hide ordinary words.
TELLING_LENGTH = 8
# The same for a base64 form, and for the beginning of a secret that was cut off.
FRAGMENT_LENGTH = 4
_ESCAPE = r"(?:\x1b|\\{1,2}(?:x1b|u001b))(?:\[[0-?]*[ -/]*[@-~]|\([0B])"
# Colour codes and control characters, as they are or spelt out, line breaks that JSON escaped,
# and backslashes, since each shell and language puts them before other characters.
_MARKUP = rf"{_ESCAPE}|\\x(?:[01][0-9a-f]|7f)|\\\\?[rn]|[\\\x00-\x08\x0e-\x1b\x7f]"
_FILLER = rf"{_MARKUP}|\s+"


class Place(NamedTuple):
    """A stretch of a text that holds the secret of this name."""

    start: int
    end: int
    name: str


def squeezed(text: str) -> str:
    return "".join(re.sub(_MARKUP, "", text).split())


class Squeezed:
    """A text without spaces, line breaks, colours and backslashes, which get inside a secret."""

    def __init__(self, text: str) -> None:
        self.text = squeezed(text)
        self._whole = text
        self._breaks: list[int] = []
        self._removed: list[int] = []

    def original(self, place: Place) -> Place:
        if not self._removed:
            self._removed.append(0)
            for found in re.finditer(_FILLER, self._whole):
                self._breaks.append(found.start() - self._removed[-1])
                self._removed.append(self._removed[-1] + len(found[0]))
        start, last = (
            at + self._removed[bisect_right(self._breaks, at)]
            for at in (place.start, place.end - 1)
        )
        return Place(start, last + 1, place.name)


def mask(name: str) -> str:
    return f"[secret {name}]"


def masked(text: str, places: list[Place], position: int, stop: int) -> str:
    pieces, name, covered = [], "", position
    for start, end, other in sorted(places, key=lambda place: (place.start, -place.end)):
        if end <= covered or start >= stop:
            continue
        if start >= covered or not name:
            pieces += [_mask_lines(text[position:covered], name), text[covered:start]]
            position, name = max(start, covered), other
        covered = min(end, stop)
    return "".join([*pieces, _mask_lines(text[position:covered], name), text[covered:stop]])


def _mask_lines(text: str, name: str) -> str:
    return "\n".join(line and mask(name) for line in text.split("\n"))
