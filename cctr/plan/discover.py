"""Find the suites that the paths on the command line lead to, and their shared setups.

The search follows links. A `.txt` file with no `===` line, such as `requirements.txt`, is passed
over.

Shared setups nest. Test files beside one work in its directory, after the suites below. If it
fails, is blocked or skips itself, so do those suites, and their own setups and teardowns do not
run.
"""

import math
import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from cctr.directives.families.scopes import SHARED
from cctr.directives.registry import REGISTRY
from cctr.model.document import SUFFIXES, Document
from cctr.model.source import Diagnostic, Severity, Span, note, parse_error, warning
from cctr.model.spelling import likely_spelling
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.sources import SETUPS, SETUPS_AND_TEARDOWNS, format_of, is_corpus_name, is_source
from cctr.syntax.decoding import Unreadable, decode

STDIN = "-"
FIXTURE = "fixture"


class Found:
    """A suite's directory. `files` says of each chosen file whether the command line named it."""

    def __init__(
        self, name: str, directory: str, drafts: Drafts = NO_DRAFTS, is_stdin: bool = False
    ) -> None:
        self.drafts = drafts
        self.is_stdin = is_stdin
        self.name = name
        self.directory = directory
        self.files: dict[str, bool] = {}
        # What the search passed over in the directory and above it.
        self.passed_over: list[Diagnostic] = []

    @cached_property
    def outer(self) -> "Found | None":
        """The directory above whose setup is shared."""
        directory = None if self.is_stdin else shared_above(self.directory, self.drafts)
        return Found(os.path.basename(directory), directory, self.drafts) if directory else None

    def path(self, name: str) -> str:
        return shown_path(os.path.join(self.directory, name))

    def has(self, name: str) -> bool:
        return not self.is_stdin and self.drafts.has(os.path.join(self.directory, name))

    def first_of(self, names: Iterable[str]) -> str | None:
        return next(filter(self.has, names), None)

    def twins(self) -> Iterator[Diagnostic]:
        """The errors for files that differ in their suffix alone, which no report tells apart."""
        names = [name for name in (*SETUPS_AND_TEARDOWNS, *self.files) if name.endswith(SUFFIXES)]
        for stem in dict.fromkeys(name.rpartition(".")[0] for name in names):
            first, second = (stem + suffix for suffix in SUFFIXES)
            if self.has(second) and self.has(first):
                message = f"this suite has both {first} and {second}"
                span, hint = Span(self.path(second), 1), "remove or rename one of them"
                yield parse_error(message, span, hint, code="both-suffixes")


def shown_path(path: str) -> str:
    """Relative if it lies below the current directory, and absolute otherwise."""
    absolute = _absolute(path)
    return absolute.removeprefix(os.getcwd().rstrip("/") + "/")


def _absolute(path: str) -> str:
    # Dropping `link/..` by its text alone would lead somewhere else.
    before, dots, after = f"/{path}/".rpartition("/../")
    if dots:
        path = os.path.join(os.path.realpath(f"{before}/.."[1:]), after)
    return os.path.abspath(path)


def split_line(argument: str) -> tuple[str, range | None]:
    """The path and the lines of `file.txt:42` or `file.txt:1-42`, unless a file has that name."""
    found = re.fullmatch(r"(.+?):([0-9]{1,9})(?:-([0-9]{1,9})|:[0-9]+)?", argument)
    if found and not os.path.lexists(argument) and not os.path.isdir(found[1]):
        # The file may be gone, and still be run as a revision had it.
        return found[1], range(int(found[2]), int(found[3] or found[2]) + 1)
    return argument, None


def path_error(message: str, path: str, hint: str = "") -> Diagnostic:
    return Diagnostic(Severity.ERROR, "path", message, Span(path), hint)


def discover(
    paths: Iterable[str], drafts: Drafts = NO_DRAFTS, is_deep: bool = True
) -> tuple[list[Found], list[Diagnostic]]:
    """The suites at these paths. Unless it `is_deep`, the search enters no directory below."""
    search = _Discovery(drafts, is_deep)
    for argument in paths:
        search.argument(split_line(argument)[0])
    suites = list(search.suites.values())
    every = search.with_outers()
    _make_names_unique(every)
    search.tell_passed_over(every)
    for unused in sorted(search.setups.keys() - {os.path.realpath(s.directory) for s in every}):
        search.diagnostics += _unused(search.setups[unused])
    # Where nothing at all is found, that is an error of the run.
    for path in search.barren if suites else ():
        search.diagnostics.append(warning("no-tests", "there is no test file here", Span(path)))
    return sorted(suites, key=lambda suite: os.fsencode(suite.name)), search.diagnostics


def _unused(found: Found) -> Iterator[Diagnostic]:
    """Warnings about a setup and a teardown that serve no suite."""
    hint = "it serves the tests beside it, or with %shared in _setup.txt the suites below it too"
    if is_shared(found.directory, found.drafts):
        hint = "no suite below reaches it: the search upwards stops at a repository's root,"
        hint += " and before a directory that others may write to"
    for name in filter(found.has, SETUPS_AND_TEARDOWNS):
        yield warning("unused-setup", "no suite uses this file", Span(found.path(name)), hint)


def _make_names_unique(suites: list[Found]) -> None:
    while clashes := {name for name, count in Counter(s.name for s in suites).items() if count > 1}:
        for suite in suites:
            if suite.name in clashes and not suite.is_stdin:
                relative = os.path.relpath(suite.directory)
                suite.name = suite.directory if suite.name == relative else relative


class _Discovery:
    """One search of the paths on the command line, with all that it has found so far."""

    def __init__(self, drafts: Drafts, is_deep: bool) -> None:
        self.drafts = drafts
        self.is_deep = is_deep
        self.suites: dict[str, Found] = {}
        self.diagnostics: list[Diagnostic] = []
        self.barren: list[str] = []
        self.files_found = 0
        # The sources whose names begin with `_`, by their directories and names.
        self.hidden: list[tuple[str, str]] = []
        # The directories that have a setup or a teardown, by their real paths.
        self.setups: dict[str, Found] = {}

    def with_outers(self) -> list[Found]:
        """The suites and the shared setups above them, with one `Found` for each directory."""
        every, pending = dict(self.suites), list(self.suites.values())
        while pending:
            if outer := (found := pending.pop()).outer:
                real = os.path.realpath(outer.directory)
                if real not in every:
                    pending.append(every.setdefault(real, self.setups.get(real, outer)))
                found.outer = every[real]
        return list(every.values())

    def tell_passed_over(self, suites: list[Found]) -> None:
        """Warn of files that never run, and of setups above a suite that do not serve it."""
        by_directory = {os.path.realpath(found.directory): found for found in suites}
        for directory, name in self.hidden:
            suite = by_directory.get(os.path.realpath(directory))
            if not (suite and name in suite.files):
                told = suite.passed_over if suite else self.diagnostics
                told += _never_run(shown_path(os.path.join(directory, name)), self.drafts)
        for suite in (suite for suite in suites if not suite.is_stdin):
            for found in dropped_setups(suite.directory, self.drafts):
                # One that the search came to is reported as unused, or is planned.
                real = os.path.realpath(os.path.dirname(found.span.path))
                if real not in self.setups and real not in by_directory:
                    span = Span(shown_path(found.span.path))
                    suite.passed_over.append(found._replace(span=span))

    def suite(self, name: str, directory: str) -> Found:
        return self.suites.setdefault(
            os.path.realpath(directory), Found(name, directory, self.drafts)
        )

    def argument(self, path: str) -> None:
        absolute = _absolute(path)
        if path == STDIN:
            self.suites[STDIN] = Found("stdin", os.getcwd(), is_stdin=True)
            self.suites[STDIN].files[STDIN] = True
        elif not path or not (os.path.exists(absolute) or self.drafts.is_file(absolute)):
            self.diagnostics.append(path_error("the path does not exist", path))
        elif os.path.isdir(absolute):
            before = self.files_found
            self.tree(absolute)
            if self.files_found == before:
                self.barren.append(path)
        else:
            directory, name = os.path.split(absolute)
            suite = self.suite(os.path.basename(directory), directory)
            if name not in SETUPS_AND_TEARDOWNS:
                suite.files[name] = True

    def tree(self, root: str) -> None:
        seen = set()
        # Links wait until last, so that a directory with two names goes by its real one.
        pending, links = [root], list[str]()
        while pending or links:
            directory = pending.pop() if pending else links.pop(0)
            real = os.path.realpath(directory)
            if real in seen:
                continue
            seen.add(real)
            try:
                entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
            except OSError as error:
                self.diagnostics.append(path_error(str(error.strerror), shown_path(directory)))
                continue
            name = os.path.basename(root) if directory == root else os.path.relpath(directory, root)
            for unsaved in self.drafts.names_in(directory) - {entry.name for entry in entries}:
                self.file(name, directory, unsaved)
            for entry in entries:
                if not os.path.isdir(entry):
                    self.file(name, directory, entry.name)
                elif self.is_deep and is_searched(entry.name):
                    (links if entry.is_symlink() else pending).append(entry.path)

    def file(self, suite: str, directory: str, name: str) -> None:
        if is_corpus_name(name):
            self.suite(suite, directory).files.setdefault(name, False)
            self.files_found += 1
        elif name in SETUPS_AND_TEARDOWNS:
            self.setups.setdefault(
                os.path.realpath(directory), Found(suite, directory, self.drafts)
            )
        elif name.startswith("_") and is_source(name):
            self.hidden.append((directory, name))


def is_searched(directory_name: str) -> bool:
    return directory_name not in (FIXTURE, "node_modules") and directory_name[0] != "."


def _never_run(path: str, drafts: Drafts) -> Iterator[Diagnostic]:
    """What to say of a source whose name begins with `_`, which may be a misspelt teardown."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if hint := likely_spelling(stem, ("_setup", "_teardown")):
        yield warning("ignored-file", "this file never runs", Span(path), hint)
    elif suffix in SUFFIXES and re.search(rb"(?m)^===+[ \t]*\r?$", drafts.read(path)):
        message = "this file holds cases and never runs, since its name begins with '_'"
        hint = f"call it _setup{suffix} or _teardown{suffix}, or drop the '_'"
        yield note("ignored-file", message, Span(path), hint)


def shared_above(directory: str, drafts: Drafts) -> str | None:
    """The nearest directory above this one whose setup is shared, and safe to run."""
    safe = (above for above, is_safe in _directories_above(directory) if is_safe)
    return next((above for above in safe if is_shared(above, drafts)), None)


def dropped_setups(directory: str, drafts: Drafts) -> Iterator[Diagnostic]:
    """Warnings about the setups above a directory that may be meant to serve it, and do not."""
    for above, is_safe in _directories_above(directory):
        if is_safe and is_shared(above, drafts):
            return
        for path in _setups_in(above, drafts):
            if _says_shared(path, drafts):
                cause = "others may write to its directory, or to one between it and the suite"
                hint = "give those directories to the suite's owner, and run chmod o-w on them"
            elif line := _unreadable_line(path, drafts):
                cause = f"it does not say '%shared', and its line {line} has a mistake"
                hint = "mend that line; '%shared' stands above the first case"
            else:
                continue
            message = f"this setup and its teardown do not run for the suites below, since {cause}"
            yield warning("dropped-setup", message, Span(path), hint)


def _directories_above(directory: str) -> Iterator[tuple[str, bool]]:
    """Each up to a repository's root, and whether no stranger could have put a setup there."""
    with suppress(OSError):
        trusted, is_safe = {0, os.geteuid(), _nearest_status(directory).st_uid}, True
        while not os.path.lexists(f"{directory}/.git") and directory != "/":
            about = _nearest_status(directory := os.path.dirname(directory))
            is_safe &= about.st_uid in trusted and not about.st_mode & stat.S_IWOTH
            yield directory, is_safe


def _nearest_status(directory: str) -> os.stat_result:
    """The status of a directory or, if it does not exist yet, of the nearest one above it."""
    while not os.path.lexists(directory) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    return os.stat(directory)


def is_shared(directory: str, drafts: Drafts) -> bool:
    return any(_says_shared(path, drafts) for path in _setups_in(directory, drafts))


def _setups_in(directory: str, drafts: Drafts) -> Iterator[str]:
    return filter(drafts.is_file, (os.path.join(directory, name) for name in SETUPS))


def _says_shared(path: str, drafts: Drafts) -> bool:
    if SHARED.forms[0].encode() not in (content := drafts.read(path)).replace(b"\0", b""):
        return False
    document = _parsed(content, path)
    # Planning an unreadable one says what is wrong, so that no suite runs without it unnoticed.
    return document is None or bool(SHARED.among(document.directives))


def _unreadable_line(path: str, drafts: Drafts) -> int:
    """The first line that has a mistake and may be meant as `%shared`, or 0."""
    document = _parsed(drafts.read(path), path)
    if document is None:
        return 0
    first = document.cases[0].line if document.cases else math.inf
    lines = [found.span.line for found in document.diagnostics if found.span.line < first]
    lines += (item.span.line for item in document.directives if item.name not in REGISTRY)
    lines += (item.span.line for case in document.cases for item in SHARED.among(case.directives))
    return min(lines, default=0)


def _parsed(content: bytes, path: str) -> Document | None:
    try:
        return format_of(path).parse(decode(content, path), path, may_lack_cases=True)
    except Unreadable:
        return None
