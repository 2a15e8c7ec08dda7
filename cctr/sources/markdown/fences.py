"""Find the fences and comments of a Markdown document, and the fences that fail to run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cctr.model.limits import NESTING
from cctr.model.source import Diagnostic, Span, note, warning
from cctr.model.spelling import Spellings, closest
from cctr.sources.disguises import as_seen, disguise

CONSOLE, CCTR = "console", "cctr"

_BLOCKS = MarkdownIt("commonmark", {"maxNesting": NESTING}).disable("inline")
_INLINE = MarkdownIt("commonmark")
_TITLE = re.compile(r"""(?<![\w-])title=(?:"([^"]*)"|'([^']*)'|([^\s"'}]+))""")


class Fence(NamedTuple):
    """`line` is that of the opening `marker`. `margin` is what lists and quotes put before text."""

    line: int
    marker: str
    info: str
    language: str
    title: str | None
    text: str
    margin: str
    is_closed: bool
    # How many characters stand before each line of `text`.
    margins: tuple[int, ...]

    @property
    def runs(self) -> bool:
        """Whether it holds examples. The word `ignore` after its language says it does not."""
        words = re.split(r"[\s,:{}.]+", re.sub(r"\"[^\"]*\"|'[^']*'", "", self.info.lower()))
        return self.language in (CONSOLE, CCTR) and self.title is None and "ignore" not in words

    @property
    def may_lack_its_end(self) -> bool:
        """Whether nothing closes it, or only the end of another fence that opens inside it."""
        opens_another = re.search(rf"(?m)^ {{0,3}}{self.marker}+[ \t]*[^`~\s]", self.text)
        return not self.is_closed or bool(self.runs and opens_another)


class Comment(NamedTuple):
    """An HTML comment. `text` is what stands inside it."""

    line: int
    text: str
    # How many characters stand before each of its lines.
    margins: tuple[int, ...]


def fences_and_comments(text: str) -> Iterator[Fence | Comment]:
    # To CommonMark a lone CR ends a line, which would put every later line's number off.
    text = text.replace("\r", "\0")
    lines = text.split("\n")
    for token in _BLOCKS.parse(text):
        start = token.map[0] if token.map else 0
        if token.type == "fence":
            yield _fence(token, start + 1, lines)
        elif token.type in ("html_block", "inline") and "<!--" in token.content:
            yield from _comments(token, start + 1, lines)


def _fence(token: Token, line: int, lines: list[str]) -> Fence:
    opening, inside = lines[line - 1], re.findall(r"(.*)\n|(.+)", token.content)
    language = re.match(r"[ \t]*(?:\{[ \t]*\.)?([^\s,:{}]*)", token.info)
    assert language
    title = _TITLE.search(token.info)
    return Fence(
        line,
        token.markup,
        token.info,
        language[1].lower(),
        title[title.lastindex or 0] if title else None,
        token.content,
        re.sub(r"[^>\s]", " ", opening[: opening.index(token.markup)]),
        bool(token.map and token.map[1] - line > len(inside)),
        tuple(len(lines[n]) - len("".join(text)) for n, text in enumerate(inside, line)),
    )


def _comments(token: Token, line: int, lines: list[str]) -> Iterator[Comment]:
    source = token.content
    if token.type == "inline":
        # One that stands between backticks is only shown.
        children = _INLINE.parseInline(source)[0].children or ()
        pieces = [child.content for child in children if child.type == "html_inline"]
    else:
        pieces = re.findall(r"(?s)<!--.*?(?:-->|\Z)", source)
    position = 0
    for piece in (piece for piece in pieces if piece.startswith("<!--")):
        start = max(source.find(piece, position), position)
        line += source.count("\n", position, start)
        position = start
        own = piece.split("\n")
        pairs = zip(lines[line - 1 : line - 1 + len(own)], own, strict=False)
        margins = tuple(max(whole.find(text), 0) for whole, text in pairs)
        yield Comment(line, piece.removeprefix("<!--").removesuffix("-->"), margins)


_MARKER = r"[ \t>*+.)0-9-]*+(```++|~~~++)"
_OPENING = rf"(?i){_MARKER}[ \t]*(?:{CONSOLE}|{CCTR})(?![^\s,:{{])[^`]*$"
_LANGUAGES = Spellings([CONSOLE, CCTR])
_HOW_TO_SHOW = "to show a fence without running it, put a longer fence around it"


def lost_fences(text: str, parts: list[Fence | Comment], path: str) -> Iterator[Diagnostic]:
    """Diagnostics for the fences that look as if they would run, and do not."""
    around: dict[int, Fence | Comment] = {}
    lines = text.split("\n")
    for part in parts:
        around |= dict.fromkeys(range(part.line, part.line + part.text.count("\n") + 1), part)
        if isinstance(part, Fence):
            yield from _misnamed(part, lines[part.line - 1], Span(path, part.line))
    for number, line in enumerate(lines, 1):
        outer = around.get(number)
        if ("```" in line or "~~~" in line) and not isinstance(outer, Comment):
            yield from _lost(line, outer, Span(path, number))


def open_fences(parts: list[Fence | Comment], path: str) -> Iterator[Diagnostic]:
    """Notes on the fences that may lack their end, so that prose is read as expected output."""
    for fence in (part for part in parts if isinstance(part, Fence) and part.may_lack_its_end):
        message = "this fence, or one above it, seems to lack its closing line"
        yield note("open-fence", message, Span(path, fence.line), f"end it with {fence.marker}")


def _lost(line: str, outer: Fence | None, span: Span) -> Iterator[Diagnostic]:
    """Diagnostics for a line with a fence's marker. `outer` is the fence that it opens or is in."""
    opening = re.match(_OPENING, as_seen(line))
    if outer and outer.line < span.line:
        if disguised := disguise(line, rf"[ \t>]*{outer.marker}+[ \t]*$", "a fence's end", span):
            yield disguised
        elif opening and (opening[1].startswith(outer.marker) or not outer.is_closed):
            message = f"this fence does not run, since the one at line {outer.line} is open"
            yield warning("not-run", message, span, f"close that one; {_HOW_TO_SHOW}")
    elif disguised := disguise(line, _OPENING if opening else _MARKER, "a fence", span):
        yield disguised
    elif opening and not outer:
        hint = f"indent it less, or put a blank line between it and HTML; {_HOW_TO_SHOW}"
        yield warning("not-run", "CommonMark sees no fence here, so it does not run", span, hint)


def _misnamed(fence: Fence, opening: str, span: Span) -> Iterator[Diagnostic]:
    """Warnings about a fence whose language or title is nearly one that would make it run."""
    if fence.title is None:
        for word in re.findall(r"([^\s{,]+)\s*=", fence.info):
            if closest(word, ["title"]) and "-" not in word:
                hint = 'a file is written as title="PATH"'
                found = warning("not-run", f"'{word}' does not make this fence a file", span, hint)
                yield _with_info(found, opening, rf"{re.escape(word)}\s*=\s*", "title=")
        near = _LANGUAGES.near(fence.language) if as_seen(fence.language) == fence.language else []
        if near:
            hint = f"did you mean '{near[0]}'? If it is only shown, call it 'text'"
            found = warning("not-run", f"a '{fence.language}' fence does not run", span, hint)
            yield _with_info(found, opening, re.escape(fence.language), near[0], "text")
    elif fence.language == CONSOLE and not re.search("[./]", fence.title):
        hint = f'drop the title, or write title="./{fence.title}" if a file is meant'
        message = "with a title, this fence is a file and does not run"
        found = warning("not-run", message, span, hint)
        title = rf"""\s*title=(["']?){re.escape(fence.title)}\1"""
        yield _with_info(found, opening, title, "", f' title="./{fence.title}"')


def _with_info(found: Diagnostic, opening: str, pattern: str, *fixes: str) -> Diagnostic:
    """Add the edits that replace `pattern` in the line that opens a fence."""
    if place := re.search(pattern, opening, re.IGNORECASE):
        for fix in fixes:
            found = found.with_fix(fix, found.span.part(opening, *place.span()))
    return found
