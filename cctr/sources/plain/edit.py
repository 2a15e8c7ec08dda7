"""Put new blocks and directives into a corpus file's bytes."""

from collections.abc import Iterable, Iterator

from cctr.model.document import CaseText
from cctr.model.result import Revision
from cctr.sources.edits import Edit, edited, lines_of, require_read_back
from cctr.sources.plain.reader import parse
from cctr.syntax.text import decode


def revised(content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
    by_line = {revision.case.line: revision for revision in revisions}
    before = parse(decode(content, path), path)
    cases = (case for case in before.cases if case.line in by_line)
    result = edited(content, (e for case in cases for e in plain_edits(case, by_line[case.line])))
    require_read_back(result, before, by_line, parse)
    return result


def plain_edits(case: CaseText, revision: Revision) -> Iterator[Edit]:
    yield Edit(case.command_line - 1, (), revision.directives)
    yield Edit(case.expected_line, lines_of(case.expected), lines_of(revision.expected))
