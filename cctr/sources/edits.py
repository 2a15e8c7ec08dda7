"""Replace some lines of a file's bytes, and prove the result by parsing it again."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from cctr.model.document import Document
from cctr.model.observation import Refused
from cctr.model.result import Revision
from cctr.model.source import has_error
from cctr.syntax.decoding import Unreadable, decode


class LineEdit(NamedTuple):
    """From `line` on, the lines `old` give way to `new`. `margin` goes before each new line."""

    line: int
    old: Sequence[str]
    new: Sequence[str]
    margin: str = ""


def lines_of(block: str) -> list[str]:
    return block.split("\n") if block else []


def edited(content: bytes, edits: Iterable[LineEdit]) -> bytes:
    """The edited content. A kept line keeps its bytes, and a new one ends as the one above."""
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
    for line, old, new, margin in sorted(edits, key=lambda edit: edit.line, reverse=True):
        # With the line above in it, the stretch is never empty.
        place = slice(line - 2, line - 1 + len(old))
        above, *stretch = map(_split_end, lines[place])
        last_end = (above, *stretch)[-1][1]
        usual_end = above[1] or _split_end(lines[0])[1]
        kept = dict(zip(old, stretch, strict=True))
        written = [above]
        for text in new:
            indented = margin + text if text else margin.rstrip()
            written.append(kept.get(text, (indented.encode(), usual_end)))
        lines[place] = [text + (end or usual_end) for text, end in written[:-1]] + [
            written[-1][0] + last_end
        ]
    return b"".join(lines)


def _split_end(line: bytes) -> tuple[bytes, bytes]:
    text = line.removesuffix(b"\n").removesuffix(b"\r") if line.endswith(b"\n") else line
    return text, line[len(text) :]


def require_read_back(
    result: bytes,
    before: Document,
    revisions: Mapping[int, Revision],
    parse: Callable[[str, str], Document],
) -> None:
    """Refuse unless `result` is `before` with these revisions, by their cases' lines, alone."""
    try:
        after = parse(decode(result, before.path), before.path)
    except Unreadable as unreadable:
        raise Refused(f"after the update, {unreadable}") from None
    if has_error(after.diagnostics) or _meaning(after, {}) != _meaning(before, revisions):
        raise Refused("the new text would not read back as the same cases")


def _meaning(document: Document, revisions: Mapping[int, Revision]) -> list[object]:
    """All that a document says, with these revisions and without its line numbers."""
    meaning: list[object] = [document.directives, [file[1:] for file in document.files]]
    for case in document.cases:
        revision = revisions.get(case.line)
        header = [
            (f"%{item.name} {item.arguments}".strip(), [row.cells for row in item.rows])
            for item in case.directives
        ]
        header += ((added, []) for added in (revision.directives if revision else ()))
        block = revision.expected if revision else case.expected
        constraints = [constraint.text for constraint in case.constraints]
        meaning.append((case.name, sorted(header), case.command, block, constraints))
    return meaning
