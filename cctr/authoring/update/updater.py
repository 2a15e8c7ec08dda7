"""Collect the revisions that a run proposes, and write those that are safe once it is over."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from cctr.authoring.update.soundness import Soundness
from cctr.authoring.update.table_edits import CellAddress, CellEdit, CellReaders, with_cells
from cctr.check.context import Hide
from cctr.model.document import Document
from cctr.model.events import Event, FileUpdated, Problem, Proposed, RunStarted, Subscriber
from cctr.model.observation import Refused
from cctr.model.plan import CaseInfo, CaseKey, Plan
from cctr.model.result import Revision
from cctr.model.source import Diagnostic, Severity, Span, note
from cctr.plan.discover import discover
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.plan.load import Loader
from cctr.sources import format_of, is_source

# Given all revisions of a run, returns those to write.
Review = Callable[[list[Revision]], list[Revision]]
Reasons = Iterator[tuple[CaseKey, str]]


class Updater:
    """A subscriber that collects the revisions of a run, and writes them when asked."""

    def __init__(self, plan: Plan, review: Review = list, drafts: Drafts = NO_DRAFTS) -> None:
        self._drafts = drafts
        self._suites = plan.with_shared().suites
        files = [file for suite in self._suites for file in suite.all_files()]
        self._cases = {case.info.key: case for file in files for case in file.cases}
        self._contents = {file.path: file.content for file in files}
        origins = (case.info.origin.rpartition(":")[0] for case in self._cases.values())
        self._tables = set(filter(None, origins))
        loader = Loader(drafts)
        self._contents |= {path: loader.read(path, Span(path)) or b"" for path in self._tables}
        self._soundness = Soundness(plan)
        self._review = review
        self._revisions: list[Revision] = []
        self._paths: tuple[str, ...] = ()

    def __call__(self, event: Event) -> None:
        self._soundness(event)
        if isinstance(event, Proposed):
            self._revisions.append(event.revision)
        elif isinstance(event, RunStarted):
            self._paths = event.selection.paths

    def write(self, emit: Subscriber, hide: Hide) -> None:
        """Write the revisions that are safe and accepted, and say why the others are not."""
        for path, new, cases in self._new_files(emit, hide):
            try:
                replace_file(path, self._contents[path], new)
            except (Refused, OSError) as error:
                emit(_not_written(path, error))
            else:
                emit(FileUpdated(path, cases))

    def rewritten(self, emit: Subscriber, hide: Hide) -> dict[str, bytes]:
        """The bytes that `write` would give each corpus file or CSV file. Nothing is written."""
        return {path: new for path, new, _ in self._new_files(emit, hide)}

    def _new_files(
        self, emit: Subscriber, hide: Hide
    ) -> Iterator[tuple[str, bytes, tuple[CaseInfo, ...]]]:
        proposed = sorted(self._revisions, key=lambda revision: revision.case.key)
        # A later case may have captured a secret that an earlier output holds.
        secret = (r.case.key for r in proposed if hide(text := _new_text(r)) != text)
        reasons = dict.fromkeys(secret, "the output holds a secret")
        reasons |= self._soundness.doubts(proposed)
        safe = self._consistent(_without(proposed, reasons, emit), emit)
        by_file = defaultdict[str, list[Revision]](list)
        # One CSV file may go by several paths.
        paths: dict[str, str] = {}
        for revision in self._consistent(self._review(safe), emit):
            path = next((edit.path for edit in self._edits([revision])), "")
            path = paths.setdefault(os.path.realpath(path), path) if path in self._tables else ""
            by_file[path or revision.case.file].append(revision)
        for path, revisions in by_file.items():
            try:
                yield path, self._revised(path, revisions), tuple(r.case for r in revisions)
            except (Refused, UnicodeError) as error:
                emit(_not_written(path, error))

    def _revised(self, path: str, revisions: list[Revision]) -> bytes:
        if revisions[0].content:
            return revisions[0].content
        content = self._contents[path]
        # New cells move no line, so they come first.
        if edits := self._edits(revisions):
            content = with_cells(content, path, edits)
        blocks = [revision for revision in revisions if not revision.cells]
        return format_of(path).revised(content, path, blocks) if blocks else content

    def _edits(self, revisions: Iterable[Revision]) -> list[CellEdit]:
        return [CellEdit(self._cases[r.case.key], cell) for r in revisions for cell in r.cells]

    def _consistent(self, revisions: list[Revision], emit: Subscriber) -> list[Revision]:
        """The revisions, less those that are right only together with one that is not written."""
        while True:
            unwritten = {r.case.key for r in self._revisions} - {r.case.key for r in revisions}
            reasons = dict(self._soundness.resting_on(unwritten) if unwritten else ())
            reasons |= self._disagreements(revisions)
            kept = _without(revisions, reasons, emit)
            if len(kept) == len(revisions):
                return kept
            revisions = kept

    def _disagreements(self, revisions: list[Revision]) -> Reasons:
        """A cell changes only if every case that reads it asks for the same new value."""
        by_cell = defaultdict[CellAddress, list[CellEdit]](list)
        for edit in self._edits(revisions):
            by_cell[edit.address].append(edit)
        for address, edits in by_cell.items():
            if len({edit.cell.new for edit in edits}) > 1 or len(edits) < self._readers.of(address):
                reason = f"other cases read the cell '{edits[0].column}' too"
                reason += ", and not all of them ask for this value"
                yield from ((edit.case.info.key, reason) for edit in edits)

    @cached_property
    def _readers(self) -> CellReaders:
        return CellReaders(self._documents())

    def _documents(self) -> Iterator[Document]:
        """The run's files, and those near it that name one of its CSV files."""
        sources = {os.path.realpath(path): path for path in self._contents.keys() - self._tables}
        for path in sources.values():
            loader = Loader()
            loader.contents[path] = self._contents[path]
            yield from filter(None, [loader.document(path, False)])
        if not self._tables:
            return
        folders = {suite.directory for suite in self._suites}
        folders.update(os.path.dirname(os.path.abspath(path)) for path in self._tables)
        folders.update(found.directory for found in discover([*folders, *self._paths])[0])
        names = [os.path.basename(path).encode() for path in self._tables]
        for folder in folders:
            for name in filter(is_source, self._drafts.all_names_in(folder)):
                path, loader = os.path.join(folder, name), Loader(self._drafts)
                content = loader.read(path, Span(path)) or b""
                if os.path.realpath(path) not in sources and any(n in content for n in names):
                    sources[os.path.realpath(path)] = path
                    yield from filter(None, [loader.document(path, False)])


def _new_text(revision: Revision) -> str:
    return "\n".join(cell.new for cell in revision.cells) if revision.cells else revision.expected


def _without(
    revisions: list[Revision], reasons: dict[CaseKey, str], emit: Subscriber
) -> list[Revision]:
    """The revisions that have no reason against them. Each of the others gets a note."""
    for revision in revisions:
        if reason := reasons.get(revision.case.key):
            emit(Problem(note("not-updated", f"not updated: {reason}", revision.case.span)))
    return [revision for revision in revisions if revision.case.key not in reasons]


def _not_written(path: str, error: Exception) -> Problem:
    message = f"not updated: {getattr(error, 'strerror', None) or error}"
    return Problem(Diagnostic(Severity.ERROR, "update", message, Span(path)))


def replace_file(path: str, old: bytes, new: bytes) -> None:
    """Replace the bytes atomically and through any link, but only if they are still `old`."""
    real = os.path.realpath(path)
    if not os.path.isfile(real):
        raise Refused("it is not a regular file")
    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(real), prefix=".cctr-")
    try:
        with open(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        about = os.stat(real)
        with suppress(PermissionError):
            os.chown(draft, about.st_uid, about.st_gid)
        shutil.copymode(real, draft)
        with open(real, "rb") as current:
            if current.read() != old:
                raise Refused("the file was edited while its cases ran")
        os.replace(draft, real)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
