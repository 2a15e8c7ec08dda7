"""Find the invisible or look-alike character that keeps a line from being what it seems."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cctr.model.source import Diagnostic, Span, parse_error

_UNSEEN = {"Cc", "Cf", "Cn", "Co", "Me", "Mn", "Zl", "Zp"}
# Unicode counts these as letters and symbols, but they draw nothing.
_BLANKS = "\u115f\u1160\u2800\u3164\uffa0\ufffc\U0001d159"
# Unicode's own compatibility forms, such as the full-width ones, come on top of these.
_TWINS = {
    "%": "\u066a\u2052",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2500",
    "=": "\u2550\u30a0\ua78a",
    "|": "\u00a6\u01c0\u2223\u2502",
    "*": "\u066d\u2022\u204e\u2217\u2731",
    "e": "\u0435",
    "h": "\u04bb",
}
_PLAIN = {twin: plain for plain, twins in _TWINS.items() for twin in twins}


def _seen_as(character: str) -> str:
    if character == "\t" or " " <= character <= "~":
        return character
    if unicodedata.category(character) == "Zs":
        return " "
    if character in _BLANKS or unicodedata.category(character) in _UNSEEN:
        return ""
    return _PLAIN.get(character) or unicodedata.normalize("NFKC", character)


def as_seen(line: str) -> str:
    """The line as a person reads it."""
    return line if line.isascii() and line.isprintable() else "".join(map(_seen_as, line))


def named(character: str) -> str:
    """A character's code point and its name in Unicode."""
    return f"U+{ord(character):04X} {unicodedata.name(character, '(a control character)')}"


def disguise(line: str, shape: str, what: str, start: Span) -> Diagnostic | None:
    """An error if the line does not begin with `shape`, a pattern, but seems to."""
    seen = as_seen(line)
    if seen == line or re.match(shape, line) or not re.match(shape, seen.lstrip()):
        return None
    column, character = next((n, c) for n, c in enumerate(line) if _seen_as(c) != c)
    plain = _seen_as(character)
    return parse_error(
        f"the character {named(character)} keeps this line from being {what}",
        Span(start.path, start.line).part(line, column, column + 1),
        f"type '{plain}' in its place" if plain.strip() else "delete it, or type a plain space",
        code="look-alike",
    ).with_fix(plain)


_DIRECTIVE = r"[ \t]*%[A-Za-z]"
_MARKUP = {
    _DIRECTIVE: "a directive",
    r"[ \t]*\|": "a row of a table",
    r"[ \t]*\*": "a constraint",
    r"[ \t]*let[ \t]": "a 'let'",
    r"[ \t]*where[ \t]*$": "'where'",
    r"[ \t]*#": "a comment",
    r"[ \t]*$": "blank",
}


def in_prose(line: str, span: Span) -> Iterator[Diagnostic]:
    """An error if a line of the free text above the first case only seems to be a directive."""
    pieces = line.splitlines(keepends=True)
    # An editor may show a form feed or a line separator as the end of a line.
    tails = (before[-1] + after for before, after in pairwise(pieces))
    found = (disguise(text, _DIRECTIVE, "a directive", span) for text in (line, *tails))
    yield from [item for item in found if item][:1]


def explained(
    mistakes: Sequence[Diagnostic], text: str, path: str, delimiter: int
) -> tuple[Diagnostic, ...]:
    """The mistakes, with the true cause in the place of each that a character brought about.

    A file without mistakes needs no search, since output may hold any character.
    """
    if not mistakes:
        return ()
    places = {mistake.span.line for mistake in mistakes}
    length = delimiter or "3,"
    delimiters = {rf"(?:={{{length}}}|-{{{length}}})[ \t]*$": "a delimiter"}
    causes = {}
    for number, line in enumerate(text.split("\n"), 1):
        for shape, what in (delimiters | _MARKUP if number in places else delimiters).items():
            if cause := disguise(line, shape, what, Span(path, number)):
                causes[number] = cause
    return (*causes.values(), *(item for item in mistakes if item.span.line not in causes))
