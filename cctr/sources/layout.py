"""Which part of a case each line of a file belongs to, even while that case is half written."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from lark import Token

from cctr.model.document import Document
from cctr.sources import format_of, markdown, plain
from cctr.sources.markdown.examples import OPENING, has_examples
from cctr.sources.markdown.fences import CCTR, Comment, Fence, fences_and_comments
from cctr.sources.plain import FIRST_FENCE, file_parser


class Zone(Enum):
    """A part of a file. `ABOVE_FENCE` is a Markdown comment that holds directives."""

    TOP = auto()
    ABOVE_FENCE = auto()
    HEADER = auto()
    COMMAND = auto()
    BLOCK = auto()
    CONSTRAINTS = auto()
    DELIMITER = auto()


class LaidOutLine(NamedTuple):
    """A line's zone, and its `text` without the `margin` that a fence or a prompt puts before it.

    `terminal` is its name in `file.lark`, if it has one. `case` is the line where its case opens.
    """

    zone: Zone
    text: str
    terminal: str = ""
    margin: int = 0
    case: int = 0


Layout = dict[int, LaidOutLine]

# The zone that a delimiter opens, by the zone that it ends.
_AFTER_RULE = {Zone.COMMAND: Zone.BLOCK, Zone.BLOCK: Zone.CONSTRAINTS}
_FENCES = ("FENCE", "OTHER_FENCE")


def layout_of(text: str, document: Document) -> Layout:
    """The place of each line, by its number. Prose in a Markdown document is left out."""
    source = format_of(document.path)
    if source is markdown:
        parts = list(fences_and_comments(text))
        if has_examples(parts):
            return {**dict(_of_markdown(parts)), **dict(_of_transcripts(text, document))}
    is_plain = source is plain or (source is markdown and document.cases)
    return _of_plain(text) if is_plain else {}


def _of_plain(text: str) -> Layout:
    first = FIRST_FENCE.search(text)
    tree = file_parser(len(first[1]) if first else 3).parse(text + "\n")
    tokens: Any = tree.scan_values(lambda value: isinstance(value, Token))
    terminals = {token.line: token.type for token in tokens if token.type != "ARGUMENTS"}
    layout, zone, case = {}, Zone.TOP, 0
    for number, line in enumerate(text.split("\n"), 1):
        terminal = terminals.get(number, "")
        if terminal in _FENCES:
            zone, case = (Zone.COMMAND, case) if zone is Zone.HEADER else (Zone.HEADER, number)
        elif terminal == "RULE" and zone is not Zone.TOP:
            zone = _AFTER_RULE.get(zone, Zone.BLOCK)
        is_delimiter = terminal in (*_FENCES, "RULE")
        layout[number] = LaidOutLine(
            Zone.DELIMITER if is_delimiter else zone, line, terminal, 0, case
        )
    return layout


def _of_markdown(parts: list[Fence | Comment]) -> Iterator[tuple[int, LaidOutLine]]:
    for part in parts:
        if isinstance(part, Comment):
            yield from _of_comment(part)
        elif part.runs and part.language == CCTR:
            inner = _of_plain(part.text)
            for number, margin in enumerate(part.margins, 1):
                line = inner[number]
                case = line.case and line.case + part.line
                yield part.line + number, line._replace(margin=margin, case=case)


def _of_comment(comment: Comment) -> Iterator[tuple[int, LaidOutLine]]:
    if opening := OPENING.match(comment.text):
        before = ("<!--" + opening[0]).split("\n")
        inner = _of_plain(comment.text[opening.end() :])
        for index, margin in enumerate(comment.margins[len(before) - 1 :]):
            margin += 0 if index else len(before[-1])
            line = inner[index + 1]._replace(zone=Zone.ABOVE_FENCE, margin=margin, case=0)
            yield comment.line + len(before) - 1 + index, line


def _of_transcripts(text: str, document: Document) -> Iterator[tuple[int, LaidOutLine]]:
    lines = text.split("\n")
    for case in (case for case in document.cases if case.is_transcript):
        for number in range(case.line, case.end + 1):
            zone = Zone.COMMAND if number < case.expected_line else Zone.BLOCK
            margin = case.shift.margin(number)
            yield number, LaidOutLine(zone, lines[number - 1][margin:], "", margin, case.line)
