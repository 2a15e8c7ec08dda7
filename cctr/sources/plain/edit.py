"""Put new blocks into a file's bytes, and prove the result by parsing it again."""

from collections.abc import Iterable, Mapping

from cctr.model.document import CaseText, Document
from cctr.model.observation import Refused
from cctr.model.result import Revision
from cctr.model.source import has_error
from cctr.sources.plain.reader import parse
from cctr.syntax.text import Unreadable, decode


def revised(content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
    blocks = {revision.case.line: revision.expected for revision in revisions}
    before = parse(decode(content, path), path)
    lines = content.split(b"\n")
    for case in reversed(before.cases):
        if case.line in blocks:
            first = case.expected_line - 1
            last = first + case.expected.count("\n")
            lines[first : last + 1] = _with_line_ends(
                blocks[case.line], lines[first - 1 : last + 1]
            )
    result = b"\n".join(lines)
    try:
        after = parse(decode(result, path), path)
    except Unreadable as unreadable:
        raise Refused(f"after the update, {unreadable}") from None
    if has_error(after.diagnostics) or _meaning(after, {}) != _meaning(before, blocks):
        raise Refused("the new text would not read back as the same cases")
    return result


def _with_line_ends(block: str, old: list[bytes]) -> list[bytes]:
    """`old` begins with the `---` above. A line that stays keeps its own end, as does the last."""

    def end_of(line: bytes) -> bytes:
        return b"\r" if line.endswith(b"\r") else b""

    ends = {line.removesuffix(b"\r"): end_of(line) for line in old[1:-1]}
    *body, last = block.encode().split(b"\n")
    return [*(line + ends.get(line, end_of(old[0])) for line in body), last + end_of(old[-1])]


def _meaning(document: Document, blocks: Mapping[int, str]) -> list[object]:
    def of_case(case: CaseText) -> object:
        directives = [(d.name, d.arguments, [row.cells for row in d.rows]) for d in case.directives]
        constraints = [constraint.text for constraint in case.constraints]
        return (
            case.name,
            directives,
            case.command,
            blocks.get(case.line, case.expected),
            constraints,
        )

    return [document.directives, *map(of_case, document.cases)]
