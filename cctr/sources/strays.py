"""Find the comments and directives that stand where they are read as output or as a command."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from cctr.directives.registry import REGISTRY

_COMMENT = re.compile(r"[ \t]*#")
_DIRECTIVE = re.compile(r"[ \t]*(?:<!--[ \t]*cctr:?[ \t]*)?%([\w-]+)")
_COMPARED_LINES, _COMPARED_LENGTH = 50, 200


def is_directive(line: str) -> bool:
    found = _DIRECTIVE.match(line)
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
            if not get_close_matches(line, new[:_COMPARED_LINES], n=1):
                return f"'{line}' looks like a {sort}, but where it stands it is expected output"
    return ""
