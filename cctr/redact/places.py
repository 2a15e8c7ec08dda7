"""Find the places of secrets in a text, and cover them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

# An undeclared secret, or a piece of any, that is shorter than this would hide ordinary words.
TELLING_LENGTH = 8
# The same for a base64 form, and for the beginning of a secret that was cut off.
FRAGMENT_LENGTH = 4
# YAML indents the lines that it wraps, and JSON escapes the breaks.
_LINE_BREAK = re.compile(r"[\r\n] *|\\\\?[rn] *")


class Place(NamedTuple):
    start: int
    end: int
    name: str


class Joined:
    """A text without its line breaks: the `base64` command, PEM and mail all wrap their lines."""

    def __init__(self, text: str) -> None:
        self.text = _LINE_BREAK.sub("", text)
        self._whole = text
        self._breaks: list[int] = []
        self._removed: list[int] = []

    def original(self, place: Place) -> Place:
        if not self._removed:
            self._removed.append(0)
            for found in _LINE_BREAK.finditer(self._whole):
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


def find(text: str, forms: dict[str, str]) -> Iterator[Place]:
    for form in filter(text.__contains__, forms):
        start = -1
        while (start := text.find(form, start + 1)) >= 0:
            yield Place(start, start + len(form), forms[form])


def find_beginnings(text: str, forms: dict[str, str]) -> Iterator[Place]:
    """Where the text ends with the beginning of a form."""
    for form, name in forms.items():
        start = max(0, len(text) - len(form) + 1) - 1
        while (start := text.find(form[0], start + 1)) >= 0:
            if form.startswith(text[start : start + 16]) and form.startswith(text[start:]):
                yield Place(start, len(text), name)
                break
