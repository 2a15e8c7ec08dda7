"""How the files that a case reads differ from what they were."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from cctr.authoring.changes.contracts import GUARD, Contract
from cctr.authoring.changes.folders import Tree, folder_changes
from cctr.authoring.changes.hunks import differing_lines
from cctr.authoring.changes.mentions import SUITE_DIRECTORY, mentioned
from cctr.directives.entry import Entry
from cctr.directives.environment import ENV_FILE
from cctr.directives.shells import SOURCE
from cctr.model.change import Change, Impact
from cctr.model.plan import Suite
from cctr.model.settings import Settings
from cctr.model.source import Span
from cctr.model.units import counted

_REFERRED = r"""\$(?:ref|dynamicRef)["']?\s*:\s*(?:"([^"#]+)|'([^'#]+)|([^\s"'#,}]+))"""
# As the mapping of a discriminator names one.
_DOCUMENT = r"""(?<=:)\s*["']?([\w./%-]+\.(?:json|ya?ml))\b"""
_MOST_HUNKS = 5


class Shown(Enum):
    """Whether a file's lines may be printed. Any file that cctr does not read may hold secrets."""

    LINES = "lines"
    NAME = "name"


class Read(NamedTuple):
    """A file or folder that a case reads, and the directory of the suite that reads it."""

    path: str
    shown: Shown
    suite: str


class Files:
    """Compares what two versions of a case read, and each pair of files only once."""

    def __init__(self, old: Tree, new: Tree, apart: Callable[[], Iterable[str]] = tuple) -> None:
        self.old, self.new = old, new
        self._apart = cache(lambda: set(map(os.path.abspath, apart())))
        self._between = cache(lambda was, now: tuple(self._changes(was, now, set())))
        self._has_guard = cache(lambda tree, read: _has_guard(tree, read, set()))
        self._of_settings: dict[tuple[int, str], dict[str, Read]] = {}
        self._reached: set[str] = set()

    def changes(self, before: Contract, after: Contract) -> Iterator[Change]:
        earlier, later = self._reads(before), self._reads(after)
        for name in earlier.keys() & later.keys():
            yield from self._between(earlier[name], later[name])

    def old_reads_guard(self, contract: Contract) -> bool:
        return any(self._has_guard(self.old, read) for read in self._reads(contract).values())

    def new_reads_guard(self, contract: Contract) -> bool:
        return any(self._has_guard(self.new, read) for read in self._reads(contract).values())

    def others(self, old: list[Contract], new: list[Contract]) -> Iterator[Change]:
        """Those of any further file that both plans read, and that no case has led to."""
        for path in sorted((_inputs(old) & _inputs(new)) - self._reached):
            read = Read(path, Shown.LINES, os.path.dirname(path))
            yield from self._changes(read, read, self._reached)

    def _reads(self, contract: Contract) -> dict[str, Read]:
        """By their paths from the case's folder, which stay the same when a suite is moved."""
        found: dict[str, Read] = {}
        for case in contract.rows:
            key = id(case.settings), contract.folder
            if key not in self._of_settings:
                self._of_settings[key] = _by_name(contract, _of_header(contract, case.settings))
            found |= self._of_settings[key]
        text, suite = contract.case.text, contract.place(contract.suite.directory)
        if text.constraints or SUITE_DIRECTORY in text.command:
            names = [name for item in text.constraints for name in item.schemas]
            paths = [os.path.join(contract.folder, name.partition("#")[0]) for name in names]
            reads = [Read(path, Shown.LINES, suite) for path in paths]
            found = _by_name(contract, [*_beside(text.command, suite), *reads]) | found
        return found

    def _changes(self, was: Read, now: Read, seen: set[str]) -> Iterator[Change]:
        if now.path in seen:
            return
        seen.add(now.path)
        self._reached.add(now.path)
        old, new = self.old.content(was.path), self.new.content(now.path)
        if old is None and new is None:
            yield from folder_changes(
                self.old, self.new, was.path, now.path, now.suite, self._apart
            )
            return
        first, second = (_text(content or b"") for content in (old, new))
        if old is None or new is None or (old != new and not _is_laid_out_anew(first, second)):
            yield from _file_changes(now, first, second)
        for inner in zip(_further(was, second), _further(now, second), strict=True):
            yield from self._changes(*inner, seen)


def _has_guard(tree: Tree, read: Read, seen: set[str]) -> bool:
    seen.add(read.path)
    text = _text(tree.content(read.path) or b"")
    inner = (other for other in _beside(text, read.suite) if other.path not in seen)
    return GUARD in text or any(_has_guard(tree, other, seen) for other in inner)


def _suites(contracts: list[Contract]) -> Iterable[Suite]:
    own = {item.suite.name: item for item in contracts}
    return {scope.name: scope for item in own.values() for scope in item.scopes()}.values()


def corpus_files(contracts: list[Contract]) -> set[str]:
    """The files of their cases and tables."""
    paths = {file.path for suite in _suites(contracts) for file in suite.all_files()}
    paths |= {item.case.info.origin.rpartition(":")[0] for item in contracts}
    return {contracts[0].place(path) for path in paths if path}


def _inputs(contracts: list[Contract]) -> set[str]:
    """The files that their suites read, but for those of cases and tables."""
    paths = {path for suite in _suites(contracts) for path in suite.inputs}
    return {contracts[0].place(path) for path in paths} - corpus_files(contracts)


def _by_name(contract: Contract, reads: Iterable[Read]) -> dict[str, Read]:
    folder = contract.folder or "."
    plain = (read._replace(path=contract.place(read.path)) for read in reads)
    return {os.path.relpath(read.path, folder): read for read in plain}


def _of_header(contract: Contract, settings: Settings) -> Iterator[Read]:
    suite = contract.place(contract.suite.directory)
    yield Read(os.path.join(contract.folder, "fixture"), Shown.NAME, suite)
    for directive in contract.directives():
        shown = Shown.LINES if directive.name == SOURCE.name else Shown.NAME
        yield from (read._replace(shown=shown) for read in _beside(directive.arguments, suite))
    for entry, value in settings.items():
        if isinstance(entry, Entry):
            yield from (Read(path, Shown.LINES, suite) for path in entry.reads(value))
    yield from (Read(path, Shown.NAME, suite) for path in settings[ENV_FILE])


def _beside(text: str, suite: str) -> Iterator[Read]:
    return (Read(path, Shown.NAME, suite) for path in mentioned(text, suite))


def _further(read: Read, text: str) -> Iterator[Read]:
    """What a schema refers to, and what a script names beside its suite."""
    for found in re.finditer(_REFERRED, text):
        path = os.path.join(os.path.dirname(read.path), unquote(found[found.lastindex or 0]))
        yield read._replace(path=os.path.normpath(path))
    for name in re.findall(_DOCUMENT, text) if read.shown is Shown.LINES else ():
        path = os.path.join(os.path.dirname(read.path), unquote(name))
        yield Read(os.path.normpath(path), Shown.NAME, read.suite)
    yield from _beside(text, read.suite)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _is_laid_out_anew(old: str, new: str) -> bool:
    with suppress(ValueError, RecursionError):
        # As text, since Python takes 1 and true for equal.
        return len({json.dumps(json.loads(text), sort_keys=True) for text in (old, new)}) == 1
    return False


def _is_empty(schema: str) -> bool:
    return "".join(schema.split()) in ("{}", "true")


def _file_changes(read: Read, old: str, new: str) -> Iterator[Change]:
    what = "a file that is read"
    if new.count(GUARD) > old.count(GUARD):
        yield Change(Impact.WEAKENED, Span(read.path, 1), f"{what} can now skip a case")
    if read.path.endswith(".json") and _is_empty(new) and not _is_empty(old):
        yield Change(Impact.WEAKENED, Span(read.path, 1), "a schema now takes anything")
        return
    found = list(differing_lines(old, new)) if read.shown is Shown.LINES else []
    for offset, was, now in found[:_MOST_HUNKS]:
        yield Change(Impact.CHANGED, Span(read.path, offset + 1), what, was, now)
    if not found:
        yield Change(Impact.CHANGED, Span(read.path, 1), what)
    elif rest := found[_MOST_HUNKS:]:
        what = f"{counted(len(rest), 'more place')} in {what}"
        yield Change(Impact.CHANGED, Span(read.path, rest[0][0] + 1), what)
