"""Write a text that a regular expression matches."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from cctr.check.operations import matches
from cctr.check.values import Wrong
from cctr.model.source import Invalid
from cctr.syntax.literals import compile_regex

_PIECE = re.compile(
    r"(?P<ignored>\(\?[a-zA-Z-]+\)|\\[bBAzZ]|[$^])"
    r"|(?P<opening>\((?:\?(?:<?[=!]|P?<\w+>|[a-zA-Z-]*:|>))?)"
    r"|(?P<repeat>(?:[*+?]|\{(?P<least>[0-9]*)(?:,[0-9]*)?\})[?+]?)"
    r"|\\[pPxN]\{[^}]*\}|\\x..|\\u....|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|.",
    re.DOTALL,
)
_CHARACTERS = "x0X" + string.printable + "éÉжЖ中\x1b\0"


@lru_cache(maxsize=256)
def example_of(pattern: str) -> str | None:
    """None if the pattern is too clever for a reading from left to right."""
    try:
        texts = _alternatives(_PIECE.finditer(pattern))
        return next((text for text in texts if matches(text, pattern)), None)
    except (Wrong, Invalid, RecursionError):
        return None


def _alternatives(pieces: Iterator[re.Match[str]]) -> list[str]:
    """The shortest text of each alternative, up to the bracket that closes the group."""
    branches: list[list[str]] = [[]]
    for piece in pieces:
        text, branch = piece[0], branches[-1]
        if text == ")":
            break
        if text == "|":
            branches.append([])
        elif piece["opening"]:
            inner = _alternatives(pieces)[0]
            branch.append("" if text.endswith("!") else inner)
        elif piece["repeat"] and branch:
            branch[-1] *= int(piece["least"] or text[0] == "+")
        elif not piece["ignored"]:
            branch.append(_character(text))
    return ["".join(branch) for branch in branches]


def _character(piece: str) -> str:
    if len(piece) == 1:
        return "x" if piece == "." else piece
    fits = compile_regex(piece).fullmatch
    return next(filter(fits, chain(_CHARACTERS, piece)), "")
