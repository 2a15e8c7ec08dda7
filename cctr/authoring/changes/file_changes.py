"""How the files and folders that a case reads differ from what they were.

A file that git ignores, or that lies outside the repository, has no old version, so it is always
listed as changed if cctr reads it. What a schema or description allows is not judged: only one
that has become `{}` or `true` is weakened. A path that a script works out by itself is not
followed, and a Markdown document is compared only if it is named.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from cctr.authoring.changes.written_cases import GUARD, Contract, line_changes
from cctr.directives.entry import Entry
from cctr.directives.families.environment import ENV_FILE
from cctr.directives.registry import REGISTRY
from cctr.model.change import Change, Impact
from cctr.model.limits import counted
from cctr.model.plan import Suite
from cctr.model.settings import Settings
from cctr.model.source import Span
from cctr.plan.discover import FIXTURE, shown_path
from cctr.sources import SETUPS_AND_TEARDOWNS, is_corpus_name

SUITE_DIRECTORY = "CCTR_TEST_PATH"
_VARIABLE = rf"{SUITE_DIRECTORY}\b(?:(?::?[?-][^}}]*)?\}}|>>)?"
# What follows the known part of a name that a variable, a pattern or a quotation completes.
_GOES_ON = r"""(["']?(?:[\w$*?\[{]|<<|\\ ))?"""
# Both are tried, since a text in quotes may be one name or a whole command.
_PATHS = (
    rf"""{_VARIABLE}(?:"?/([^\s"'`$;|&<>()*?\[{{}}\\]*){_GOES_ON})?""",
    rf""""\$\{{?{_VARIABLE}/([^"$<\n]*){_GOES_ON}""",
)
_MOST_NAMED = 3
_REFERRED = r"""\$(?:ref|dynamicRef)["']?\s*:\s*(?:"([^"#]+)|'([^'#]+)|([^\s"'#,}]+))"""
# As the mapping of a discriminator names one.
_DOCUMENT = r"""(?<=:)\s*["']?([\w./%-]+\.(?:json|ya?ml))\b"""
_MOST_HUNKS = 5


class Tree(NamedTuple):
    """The files of one revision. `content` gives None for what is no file."""

    content: Callable[[str], bytes | None]
    is_executable: Callable[[str], bool]
    # The files in a folder, by their paths from it. Unless it is moved, only those that may differ.
    files_below: Callable[[str, bool], list[str]] = lambda _path, _is_moved: []


class Shown(Enum):
    """Whether a file's lines may be printed. Any file that cctr does not read may hold secrets."""

    LINES = "lines"
    NAME = "name"


class _Input(NamedTuple):
    """A file or folder that a case reads, and the directory of the suite that reads it."""

    path: str
    shown: Shown
    suite: str


class Files:
    """Compares what two versions of a case read, and each pair of files only once.

    `apart` gives the files that are compared in another way, and so count as part of no folder.
    """

    def __init__(self, old: Tree, new: Tree, apart: Callable[[], Iterable[str]] = tuple) -> None:
        self.old, self.new = old, new
        self._apart = cache(lambda: set(map(os.path.abspath, apart())))
        self._between = cache(lambda was, now: tuple(self._changes(was, now, set())))
        self._has_guard = cache(lambda tree, read: _has_guard(tree, read, set()))
        self._of_settings: dict[tuple[int, str], dict[str, _Input]] = {}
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
        """The changes of files that both plans read, and that no pair of cases has led to."""
        for path in sorted((_inputs(old) & _inputs(new)) - self._reached):
            read = _Input(path, Shown.LINES, os.path.dirname(path))
            yield from self._changes(read, read, self._reached)

    def _reads(self, contract: Contract) -> dict[str, _Input]:
        """What the case reads, by the paths from its folder, which a moved suite keeps."""
        found: dict[str, _Input] = {}
        for case in contract.rows:
            key = id(case.settings), contract.folder
            if key not in self._of_settings:
                self._of_settings[key] = _by_name(contract, _of_header(contract, case.settings))
            found |= self._of_settings[key]
        text, suite = contract.case.text, shown_path(contract.suite.directory)
        if text.constraints or SUITE_DIRECTORY in text.command:
            names = [name for item in text.constraints for name in item.schemas]
            paths = [os.path.join(contract.folder, name.partition("#")[0]) for name in names]
            reads = [_Input(path, Shown.LINES, suite) for path in paths]
            found = _by_name(contract, [*_beside(text.command, suite), *reads]) | found
        return found

    def _changes(self, was: _Input, now: _Input, seen: set[str]) -> Iterator[Change]:
        if now.path in seen:
            return
        seen.add(now.path)
        self._reached.add(now.path)
        old, new = self.old.content(was.path), self.new.content(now.path)
        if old is None and new is None:
            yield from self._folder_changes(was.path, now.path, now.suite)
            return
        first, second = (_text(content or b"") for content in (old, new))
        # A program may well depend on the layout of a JSON file. A schema's has no effect.
        is_same = old == new or (now.shown is Shown.LINES and _is_laid_out_anew(first, second))
        if old is None or new is None or not is_same:
            yield from _file_changes(now, first, second)
        elif self._mode_differs(was.path, now.path):
            yield Change(Impact.CHANGED, Span(now.path, 1), "whether a file can be run")
        for inner in zip(_further(was, second), _further(now, second), strict=True):
            yield from self._changes(*inner, seen)

    def _mode_differs(self, was: str, now: str) -> bool:
        return self.old.is_executable(was) != self.new.is_executable(now)

    def _folder_changes(self, was: str, now: str, suite: str) -> Iterator[Change]:
        old, new = self.old, self.new
        earlier, later = (
            set(old.files_below(was, was != now)),
            set(new.files_below(now, was != now)),
        )

        def differs(name: str) -> bool:
            path = os.path.abspath(f"{now}/{name}")
            if path in self._apart() or os.path.abspath(f"{was}/{name}") in self._apart():
                return False
            first = old.content(f"{was}/{name}") if name in earlier else None
            second = new.content(path)
            is_beside = os.path.dirname(path) == os.path.abspath(suite)
            is_same = first == second and not self._mode_differs(f"{was}/{name}", path)
            return not is_same and not (is_beside and _holds_cases(path, first or second or b""))

        if differing := list(filter(differs, sorted(earlier | later))):
            listed = ", ".join(differing[:_MOST_NAMED]) + ", …" * (len(differing) > _MOST_NAMED)
            what = f"{counted(len(differing), 'file')} in this folder"
            yield Change(Impact.CHANGED, Span(now), what, new=listed)


def _holds_cases(path: str, content: bytes) -> bool:
    """Whether a file that is in no plan, as one that was not asked for, is a corpus file."""
    name = os.path.basename(path)
    has_case = is_corpus_name(name) and re.search(rb"(?m)^===+\s*$", content)
    return bool(has_case) or name in SETUPS_AND_TEARDOWNS


def _has_guard(tree: Tree, read: _Input, seen: set[str]) -> bool:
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
    return set(filter(None, paths))


def _inputs(contracts: list[Contract]) -> set[str]:
    """The files that their suites read, but for those of cases and tables."""
    paths = {path for suite in _suites(contracts) for path in suite.inputs}
    return paths - corpus_files(contracts)


def _by_name(contract: Contract, reads: Iterable[_Input]) -> dict[str, _Input]:
    folder = contract.folder or "."
    shown = (read._replace(path=shown_path(read.path)) for read in reads)
    return {os.path.relpath(read.path, folder): read for read in shown}


def _of_header(contract: Contract, settings: Settings) -> Iterator[_Input]:
    suite = shown_path(contract.suite.directory)
    yield _Input(os.path.join(contract.folder, FIXTURE), Shown.NAME, suite)
    for directive in contract.directives():
        shown = Shown.LINES if REGISTRY[directive.name].reads_files else Shown.NAME
        yield from (read._replace(shown=shown) for read in _beside(directive.arguments, suite))
    for entry, value in settings.items():
        if isinstance(entry, Entry):
            yield from (_Input(path, Shown.LINES, suite) for path in entry.reads(value))
    yield from (_Input(path, Shown.NAME, suite) for path in settings[ENV_FILE])


def _beside(text: str, suite: str) -> Iterator[_Input]:
    return (_Input(path, Shown.NAME, suite) for path in _mentioned(text, suite))


def _further(read: _Input, text: str) -> Iterator[_Input]:
    """What a schema refers to, and what a script names beside its suite."""
    for found in re.finditer(_REFERRED, text):
        path = os.path.join(os.path.dirname(read.path), unquote(found[found.lastindex or 0]))
        yield read._replace(path=os.path.normpath(path))
    for name in re.findall(_DOCUMENT, text) if read.shown is Shown.LINES else ():
        path = os.path.join(os.path.dirname(read.path), unquote(name))
        yield _Input(os.path.normpath(path), Shown.NAME, read.suite)
    yield from _beside(text, read.suite)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")


def _is_laid_out_anew(old: str, new: str) -> bool:
    with suppress(ValueError, RecursionError):
        # As text, since Python takes 1 and true for equal.
        values = (json.loads(text, parse_float=Decimal) for text in (old, new))
        return len({json.dumps(value, sort_keys=True, default=repr) for value in values}) == 1
    return False


def _is_empty(schema: str) -> bool:
    return "".join(schema.split()) in ("{}", "true")


def _file_changes(read: _Input, old: str, new: str) -> Iterator[Change]:
    what = "a file that is read"
    if new.count(GUARD) > old.count(GUARD):
        yield Change(Impact.WEAKENED, Span(read.path, 1), f"{what} can now skip a case")
    if read.path.endswith(".json") and _is_empty(new) and not _is_empty(old):
        yield Change(Impact.WEAKENED, Span(read.path, 1), "a schema now takes anything")
        return
    found = (
        list(line_changes(old, new, Span(read.path, 1), what)) if read.shown is Shown.LINES else []
    )
    yield from found[:_MOST_HUNKS]
    if not found:
        yield Change(Impact.CHANGED, Span(read.path, 1), what)
    elif rest := found[_MOST_HUNKS:]:
        what = f"{counted(len(rest), 'more place')} in {what}"
        yield Change(Impact.CHANGED, rest[0].span, what)


def _mentioned(text: str, suite: str) -> Iterator[str]:
    """The paths that a script names through CCTR_TEST_PATH, or if unclear their folders."""
    for pattern in _PATHS if SUITE_DIRECTORY in text else ():
        for name, goes_on in re.findall(pattern, text):
            # It may be one of a list, as in PATH.
            first, *others = re.split("[:,]", name)
            names = [first, name] if others else [os.path.dirname(name) if goes_on else name]
            yield from (os.path.normpath(f"{suite or '.'}/{each}") for each in names)
