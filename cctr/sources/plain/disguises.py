"""Name the invisible or look-alike characters behind a corpus file's mistakes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cctr.model.source import Diagnostic, Span
from cctr.sources.disguise import disguise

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
    """Above the first case any text is allowed, so nothing else would notice."""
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
