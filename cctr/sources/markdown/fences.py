"""Find the fences of a Markdown document, and the comments that speak to cctr."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from cctr.model.limits import NESTING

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
