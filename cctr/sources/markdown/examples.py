"""Read a Markdown document's examples and files, and write new blocks back into it."""

import posixpath
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable

from cctr.directives.entry import Reach
from cctr.directives.families.choosing import SKIP, always_skips
from cctr.directives.registry import REGISTRY
from cctr.model.document import CaseText, Directive, Document, ShownFile
from cctr.model.result import Revision
from cctr.model.source import Diagnostic, Severity, Shift, Span, parse_error, warning
from cctr.sources import plain
from cctr.sources.disguises import as_seen, disguise
from cctr.sources.edits import LineEdit, edited, require_read_back
from cctr.sources.markdown.fences import (
    CCTR,
    CONSOLE,
    Comment,
    Fence,
    fences_and_comments,
    lost_fences,
    open_fences,
)
from cctr.sources.markdown.transcripts import as_written, console_cases, console_edits
from cctr.sources.plain import plain_edits
from cctr.syntax.decoding import decode

_WHAT_RUNS = "a 'console' fence runs its '$ ' lines, and a 'cctr' fence its cases"

Directives = tuple[Directive, ...]


def has_examples(parts: list[Fence | Comment]) -> bool:
    return any(isinstance(part, Fence) and part.language in (CONSOLE, CCTR) for part in parts)


def parse(text: str, path: str, may_lack_cases: bool = False, is_edited: bool = False) -> Document:
    parts = list(fences_and_comments(text))
    if has_examples(parts):
        document = _ExampleReader(path).read(parts)
    else:
        document = plain.parse(text, path, may_lack_cases, is_edited)
        if document.cases:
            return document
    if "\r" in text:
        span = Span(path, 1).rest(text, text.index("\r"))
        error = parse_error("a line ends in CR alone", span, "save with LF or CRLF", code="lone-cr")
        return Document(path, (), (), (error,), 0)
    found = [*document.diagnostics, *lost_fences(text, parts, path)]
    if not any(each.severity is not Severity.NOTE for each in found):
        found += open_fences(parts, path)
    if not document.cases:
        found.append(
            parse_error(
                "this document has nothing to run", Span(path, 1), _WHAT_RUNS, code="no-cases"
            )
        )
    return document._replace(diagnostics=tuple(found))


class _ExampleReader:
    """Collects the cases, files and diagnostics of one document."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.cases: list[CaseText] = []
        self.files: list[ShownFile] = []
        self.diagnostics: list[Diagnostic] = []
        self.commands: Counter[str] = Counter()

    def read(self, parts: list[Fence | Comment]) -> Document:
        waiting: Directives = ()
        top: Directives = ()
        for part in parts:
            if isinstance(part, Comment):
                found = read_comment(part, self.path, self.diagnostics)
                top += tuple(filter(_governs_document, found))
                waiting += tuple(item for item in found if not _governs_document(item))
                continue
            if part.runs:
                self.examples(part, waiting)
            elif part.title is not None:
                self.unused(waiting)
                self.file(part, part.title)
            else:
                self.unused(tuple(item for item in waiting if item not in SKIP.among(waiting)))
            waiting = ()
        self.unused(waiting)
        cases, diagnostics = tuple(self.cases), tuple(self.diagnostics)
        return Document(self.path, top, cases, diagnostics, 0, files=tuple(self.files))

    def unused(self, directives: Directives) -> None:
        for directive in directives[:1]:
            message = f"'%{directive.name}' governs nothing, since no fence that runs comes next"
            self.diagnostics.append(warning("not-run", message, directive.span, _WHAT_RUNS))

    def file(self, fence: Fence, title: str) -> None:
        path = posixpath.normpath(title)
        if title.endswith("/") or path.split("/")[0] in ("", ".", "..", "~"):
            message = f"the title '{title}' is not the path of a file inside the work directory"
            hint = "a fence with a title is written to that path"
            self.diagnostics.append(
                parse_error(message, Span(self.path, fence.line), hint, code="bad-title")
            )
        else:
            self.files.append(ShownFile(fence.line, path, fence.text))

    def examples(self, fence: Fence, directives: Directives) -> None:
        own = tuple(filter(_belongs_in_a_header, directives))
        inherited = tuple(item for item in directives if item not in own)
        found: list[Diagnostic] = []
        if fence.language == CONSOLE:
            cases = list(map(self.numbered, console_cases(fence, self.path, inherited, found)))
        else:
            cases = self.corpus(fence, inherited, found)
        # What is wrong with an example that never runs concerns nobody.
        if not always_skips(inherited):
            self.diagnostics += found
        self.cases += (case._replace(directives=own + case.directives) for case in cases)

    def numbered(self, case: CaseText) -> CaseText:
        """The case, with a number after its name if an earlier command was the same."""
        self.commands[case.name] += 1
        count = self.commands[case.name]
        return case._replace(name=f"{case.name} ({count})") if count > 1 else case

    def corpus(
        self, fence: Fence, inherited: Directives, found: list[Diagnostic]
    ) -> list[CaseText]:
        """The cases of a `cctr` fence. Directives above the first govern that fence alone."""
        document = plain.parse(fence.text, self.path)
        shift = Shift(self.path, fence.line, fence.line + 1, fence.margins, fence.margin)
        found += map(shift.diagnostic, document.diagnostics)
        if not (document.cases or found):
            hint = "for text that is only shown, call the fence 'text'"
            span = Span(self.path, fence.line)
            found.append(warning("not-run", "this fence holds no case", span, hint))
        inherited += shifted_directives(document.directives, shift)
        return [shifted_case(case, shift)._replace(inherited=inherited) for case in document.cases]


def _governs_document(directive: Directive) -> bool:
    entry = REGISTRY.get(directive.name)
    return entry is not None and entry.governs_document


def _belongs_in_a_header(directive: Directive) -> bool:
    entry = REGISTRY.get(directive.name)
    return entry is not None and entry.reach is Reach.CASE


OPENING = re.compile(r"\s*cctr:?(?:\s+|(?=%))")


def read_comment(
    comment: Comment, path: str, diagnostics: list[Diagnostic]
) -> tuple[Directive, ...]:
    """The directives in a comment such as `<!-- cctr %skip -->`. Most comments have none."""
    span = Span(path, comment.line)
    first = re.match(r"\s*(?:([^\s%]*)\s*)?(%?)([\w-]*)", as_seen(comment.text.replace("\n", " ")))
    assert first
    word, sign, name = first.groups()
    opening = OPENING.match(comment.text)
    if not opening:
        if sign and (name in REGISTRY or word == "cctr"):
            hint = f"directives are written as <!-- cctr %{name} -->"
            doubt, lead = (
                warning("not-run", "this comment is passed over", span, hint),
                comment.text.find("%"),
            )
            if lead >= 0:
                doubt = doubt.with_fix("<!-- cctr ", span.part(f"<!--{comment.text}", 0, lead + 4))
            diagnostics.append(Shift(path, 0, comment.line, comment.margins).diagnostic(doubt))
        return ()
    if not sign and name not in REGISTRY:
        return ()
    body = re.sub(r"[^\n]", " ", "<!--" + opening[0]) + comment.text[opening.end() :]
    shift = Shift(path, comment.line - 3, comment.line, comment.margins)
    for number, line in enumerate(body.split("\n")):
        if not re.match(r"[ \t]*(?:[%|#]|$)", line):
            span = Span(path, comment.line + number)
            hint = "a directive begins with '%', and a remark with '#'"
            stray = parse_error("stray text among these directives", span, hint, code="stray-text")
            cause = disguise(line, r"[ \t]*[%|]", "a directive or a row", span)
            diagnostics.append(shift._replace(down=0).diagnostic(cause or stray))
            return ()
    # They read just as in a case's header.
    document = plain.parse(f"===\nname\n{body}\n===\n---\n", path)
    diagnostics += map(shift.diagnostic, document.diagnostics)
    return shifted_directives(document.cases[0].directives, shift)


def shifted_directives(directives: tuple[Directive, ...], shift: Shift) -> tuple[Directive, ...]:
    return tuple(
        item._replace(
            span=shift.span(item.span),
            start=shift.span(item.start),
            rows=tuple(row._replace(span=shift.span(row.span)) for row in item.rows),
        )
        for item in directives
    )


def shifted_case(case: CaseText, shift: Shift) -> CaseText:
    """A case of a fence, with its places counted in the whole document."""
    first = case.command_line + shift.down
    last = case.expected_line + shift.down + case.expected.count("\n")
    margins = tuple(map(shift.margin, range(first, last + 1)))
    return case._replace(
        line=case.line + shift.down,
        command_line=first,
        expected_line=case.expected_line + shift.down,
        directives=shifted_directives(case.directives, shift),
        constraints=tuple(item._replace(span=shift.span(item.span)) for item in case.constraints),
        shift=shift._replace(down=0, first=first, margins=margins),
    )


def revised(content: bytes, path: str, revisions: Iterable[Revision]) -> bytes:
    text = decode(content, path)
    parts = list(fences_and_comments(text))
    if not has_examples(parts):
        return plain.revised(content, path, revisions)
    fences = [part for part in parts if isinstance(part, Fence)]
    before = parse(text, path)
    cases = {case.line: case for case in before.cases}
    written: dict[int, Revision] = {}
    edits: list[LineEdit] = []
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
