"""Find the comments and directives that stand where they are read as output or as a command."""

import re
from collections.abc import Iterator, Sequence

from cctr.directives.registry import REGISTRY
from cctr.model.document import CaseText
from cctr.model.source import Diagnostic, Span, note
from cctr.model.spelling import most_alike
from cctr.sources.plain import swallowed_header

_COMMENT = re.compile(r"[ \t]*#")
_DIRECTIVE = r"[ \t]*(?:<!--[ \t]*cctr:?[ \t]*)?%([\w-]+)"
# Comments that end a block, and that a blank line sets off from what is above them.
_LAST_COMMENTS = r"(?:\A|\n)[ \t]*\n[ \t]*(#.*)(?:\n[ \t]*(?:#.*)?)*+\Z"
_COMPARED_LINES, _COMPARED_LENGTH = 50, 200


def is_directive(line: str) -> bool:
    found = re.match(_DIRECTIVE, line)
    return bool(found and found[1] in REGISTRY)


def stray_in_block(lost: Sequence[str], added: Sequence[str]) -> str:
    """Says which of the lines that an output lacks was hardly meant as output, if any.

    `added` are the lines that the output has instead. One of the same sort may be the same line.
    """
    for is_of_sort, sort in ((is_directive, "directive"), (_COMMENT.match, "comment")):
        old, new = (
            [line.strip()[:_COMPARED_LENGTH] for line in lines if is_of_sort(line)]
            for lines in (lost, added)
        )
        for line in old[:_COMPARED_LINES] if len(old) > len(new) else ():
            if not most_alike(line, new[:_COMPARED_LINES]):
                return f"'{line}' looks like a {sort}, but where it stands it is expected output"
    return ""


def read_as_output(text: CaseText, path: str) -> Iterator[Diagnostic]:
    """Notes on the last lines of a block that look as if they stood between two cases."""
    block, start, rule = text.expected, Span(path, text.expected_line), "-" * text.delimiter
    if text.is_transcript:
        return
    if "#" in block and not text.constraints and (found := re.search(_LAST_COMMENTS, block)):
        message = "this line looks like a comment, but where it stands it is expected output"
        hint = f"a comment stands in a case's header, or below a second '{rule}'"
        stray = note("comment-in-block", message, start.part(block, *found.span(1)), hint)
        yield text.shift.diagnostic(stray.with_fix(f"{rule}\n{found[1]}"))
    header = swallowed_header(block) if "==" in block else None
    # With a rule of its own length below it, it is a corpus that the command prints.
    if header and f"\n{'-' * len(header[1])}" not in block[header.end() :]:
        message = f"this header is expected output, since a delimiter here is '{'=' * len(rule)}'"
        hint = "the file's first '=' line fixes the length of all its delimiters"
        span = text.shift.span(start.part(block, *header.span(1)))
        yield note("header-in-block", message, span, hint)
