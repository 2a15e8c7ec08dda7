"""Put new blocks into a Markdown document's bytes."""

import re
from bisect import bisect
from collections.abc import Iterable

from cctr.model.result import Revision
from cctr.sources import plain
from cctr.sources.edits import Edit, edited, require_read_back
from cctr.sources.markdown.fences import CONSOLE, Fence, fences_and_comments
from cctr.sources.markdown.reader import has_examples, parse
from cctr.sources.markdown.transcripts import as_written, console_edits
from cctr.sources.plain.edit import plain_edits
from cctr.syntax.text import decode


def revised(content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
    text = decode(content, path)
    parts = list(fences_and_comments(text))
    if not has_examples(parts):
        return plain.revised(content, path, revisions)
    fences = [part for part in parts if isinstance(part, Fence)]
    before = parse(text, path)
    cases = {case.line: case for case in before.cases}
    written: dict[int, Revision] = {}
    edits: list[Edit] = []
    for revision in revisions:
        case = cases[revision.case.line]
        fence = fences[bisect(fences, case.line, key=lambda fence: fence.line) - 1]
        is_console = fence.language == CONSOLE
        revision = _inside(fence, as_written(revision) if is_console else revision)
        written[case.line] = revision
        found = (console_edits if is_console else plain_edits)(case, revision)
        edits += (edit._replace(margin=fence.margin) for edit in found)
    result = edited(content, edits)
    require_read_back(result, before, written, parse)
    return result


def _inside(fence: Fence, revision: Revision) -> Revision:
    """The revision with output quoted that would close the fence, or seem to open another."""
    closing = rf"(?m)^([ \t]*)({fence.marker}+)"
    return revision._replace(expected=re.sub(closing, r'\1<<"\2">>', revision.expected))
