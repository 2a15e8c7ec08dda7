"""The text that an editor has open, the plans that it gives, and positions in it."""

import os
import re
from bisect import bisect
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from itertools import takewhile

from lsprotocol import types as lsp
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from cctr.directives.families.environment import SECRET
from cctr.model.document import SUFFIXES, Document
from cctr.model.plan import Plan, Suite
from cctr.model.source import Diagnostic, Edit, Span
from cctr.plan.build import Planner
from cctr.plan.discover import discover, is_shared, shown_path
from cctr.plan.drafts import Drafts
from cctr.plan.load import Loader
from cctr.plan.slips.linting import lint
from cctr.redact import Redactor
from cctr.runner.planning import known_secrets
from cctr.sources import SETUPS, SETUPS_AND_TEARDOWNS, format_of, is_source
from cctr.sources.layout import Layout, layout_of
from cctr.syntax.decoding import Unreadable, decode

LANGUAGE = "cctr"
_BOM = "\ufeff"


class Buffer:
    """One version of a file's text. It converts between spans and the protocol's positions.

    The protocol counts columns in the units of `codec`, and also ends a line at a lone CR.
    """

    def __init__(
        self,
        path: str,
        source: str,
        codec: PositionCodec,
        uri: str = "",
        version: int | None = None,
        language: str = "",
    ) -> None:
        self.path = shown_path(path)
        self.source = source
        self.uri = uri or from_fs_path(os.path.abspath(path)) or ""
        self.version = version
        self.language = language
        self._codec = codec

    @cached_property
    def content(self) -> bytes:
        return self.source.encode("utf-8", "surrogatepass")

    @cached_property
    def text(self) -> str:
        """The text as the parser gets it, or nothing if it is no text."""
        try:
            return decode(self.content, self.path)
        except Unreadable:
            return ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def document(self) -> Document:
        is_setup = os.path.basename(self.path) in SETUPS
        text = self.text if self.is_source else ""
        return format_of(self.path).parse(text, self.path, is_setup, self.version is not None)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.text, self.document) if self.is_source else {}

    @property
    def is_source(self) -> bool:
        """Whether it may hold cases, which a table or a schema does not."""
        return is_source(self.path) or self.language == LANGUAGE

    @cached_property
    def _starts(self) -> list[int]:
        first = int(self.source.startswith(_BOM))
        return [first, *(end.end() for end in re.finditer("\n", self.source))]

    @cached_property
    def _editor_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.source))]

    def offsets(self, span: Span) -> tuple[int, int]:
        """Where the span begins and ends in `source`. The whole file gives its first line."""
        line = span.line or 1
        end = (span.end_line, span.end_column) if span.end_line else (line, len(self.source) + 1)
        start = self._offset(line, span.column)
        return start, max(start, self._offset(*end))

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._starts):
            return len(self.source)
        end = len(self.source)
        if line < len(self._starts):
            end = self._starts[line] - 1
            end -= self.source.endswith("\r", 0, end)
        return min(self._starts[line - 1] + max(column - 1, 0), end)

    def position(self, offset: int) -> lsp.Position:
        line = bisect(self._editor_starts, offset) - 1
        before = self.source[self._editor_starts[line] : offset]
        units = len(before) if before.isascii() else self._codec.client_num_units(before)
        return lsp.Position(line, units)

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(*map(self.position, self.offsets(span)))

    def place(self, position: lsp.Position) -> Span:
        """The empty span at a position. One past the end of a line or the file is at that end."""
        starts = self._editor_starts
        offset = starts[position.line] if position.line < len(starts) else len(self.source)
        units = position.character
        while units > 0 and self.source[offset : offset + 1] not in ("", "\r", "\n"):
            units -= self._codec.client_num_units(self.source[offset])
            offset += 1
        line = max(bisect(self._starts, offset), 1)
        column = max(offset - self._starts[line - 1], 0) + 1
        return Span(self.path, line, column, line, column)

    def text_edit(self, edit: Edit) -> lsp.TextEdit:
        line_end = "\r\n" if "\r\n" in self.source else "\n"
        return lsp.TextEdit(self.range(edit.span), edit.text.replace("\n", line_end))

    def edits_to(self, content: bytes) -> list[Edit]:
        """The edit that gives this content, from the first line that differs to the last."""
        old, new = self.lines, decode(content, self.path).split("\n")
        # One line that is the same stays at each end, so that neither side is ever empty.
        first = max(_count_same(old, new) - 1, 0)
        kept = max(_count_same(old[:first:-1], new[:first:-1]) - 1, 0)
        last = len(old) - kept
        span = Span(self.path, first + 1, 1, last, len(old[last - 1]) + 1)
        return [Edit(span, "\n".join(new[first : len(new) - kept]))]

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The content after edits that do not overlap, and that add no line."""
        pieces, done = list[str](), 0
        for span, text in sorted(edits):
            start, end = self.offsets(span)
            pieces += self.source[done:start], text
            done = end
        return "".join([*pieces, self.source[done:]]).encode("utf-8", "surrogatepass")


def _count_same(one: list[str], other: list[str]) -> int:
    """How many lines are the same from the start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


class Buffers:
    """The open files by their real paths.

    A target is what `cctr --check` would be given for a file: its directory, or else the file
    itself if it runs only when it is named.
    """

    def __init__(self, codec: PositionCodec) -> None:
        self.open: dict[str, Buffer] = {}
        self.codec = codec
        self._planner = Planner()

    def get(self, path: str) -> Buffer:
        """The open buffer, or else the file on disk, without the BOM that an editor hides."""
        if buffer := self.open.get(os.path.realpath(path)):
            return buffer
        content = Loader().read(path, Span(path)) or b""
        return Buffer(path, content.decode("utf-8-sig", "replace"), self.codec)

    def drafts(self, changed: Mapping[str, bytes] | None = None) -> Drafts:
        return Drafts(
            {path: item.content for path, item in self.open.items()} | {**(changed or {})}
        )

    def forget_plans(self) -> None:
        self._planner = Planner()

    def plan(self, target: str, focus: Container[str]) -> Plan:
        """The suites that rest on the target, planned well enough to judge the files in focus."""
        drafts = self.drafts()
        paths, is_deep = [target], is_shared(target, drafts)
        if not os.path.lexists(target) and not drafts.is_file(target):
            paths = [
                os.path.join(target, name) for name in filter(is_source, drafts.names_in(target))
            ]
        found, diagnostics = discover(paths, drafts, is_deep)
        if is_deep:
            found = [
                suite for suite in found if any(suite.path(name) in focus for name in suite.files)
            ]
        # A setup that has no tests beside it is planned only if it is named.
        if not any(suite.directory == target for suite in found):
            beside = (os.path.join(target, name) for name in SETUPS_AND_TEARDOWNS)
            found += discover(filter(drafts.is_file, beside), drafts)[0]
        return self._planner.plan(found, diagnostics, focus).with_shared()

    def check(self, target: str, focus: Container[str]) -> dict[str, list[Diagnostic]]:
        """What `--check` says of the files in focus, by their real paths."""
        plan = self.plan(target, focus)
        inputs = {path for suite in suites_of(plan) for path in suite.inputs}
        found = [item for item in lint(plan, focus) if item.span.path in focus]
        hide = _secrets(plan, {item.span.path for item in found}).hide if found else str
        by_path: dict[str, list[Diagnostic]] = {}
        for item in found:
            path = os.path.realpath(item.span.path)
            # A document without examples is open for other reasons.
            if (item.span.path in inputs or path in self.open) and item.code != "no-cases":
                hidden = item._replace(message=hide(item.message), hint=hide(item.hint))
                by_path.setdefault(path, []).append(hidden)
        return by_path


def _secrets(plan: Plan, paths: set[str]) -> Redactor:
    """The secrets that a message about these files could hold."""

    def narrowed(suite: Suite) -> Suite:
        if not paths <= {file.path for file in suite.files}:
            return suite
        word = SECRET.name.encode()
        files = (file for file in suite.files if file.path in paths or word in file.content)
        return suite._replace(files=tuple(files))

    suites, broken = (tuple(map(narrowed, each)) for each in (plan.suites, plan.broken))
    return known_secrets(plan._replace(suites=suites, broken=broken))


def target_of(buffer: Buffer) -> str:
    path = os.path.abspath(buffer.path)
    is_named = buffer.is_source and not path.endswith(SUFFIXES)
    return path if is_named else os.path.dirname(path)


def suites_of(plan: Plan) -> list[Suite]:
    """Also those with errors, which an author is about to mend."""
    return [*plan.suites, *plan.broken]
