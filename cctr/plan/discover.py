"""Find the suites that the paths on the command line lead to.

The search follows links. A `.txt` file with no `===` line, such as `requirements.txt`, is passed
over.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from cctr.model.document import SUFFIXES
from cctr.model.source import Diagnostic, Severity, Span, note, parse_error, warning
from cctr.model.spelling import likely_spelling
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.plan.sharing import dropped_setups, is_shared, shared_above
from cctr.sources import SETUPS_AND_TEARDOWNS, is_corpus_name, is_source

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
    """`file.txt:42` names a line and `file.txt:1-42` several, unless a file has that very name."""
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
    """Unless the search `is_deep`, it does not enter the directories below those given."""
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
    """What to say of a source whose name begins with `_`. A lost teardown can cost money."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    if hint := likely_spelling(stem, ("_setup", "_teardown")):
        yield warning("ignored-file", "this file never runs", Span(path), hint)
    elif suffix in SUFFIXES and re.search(rb"(?m)^===+[ \t]*\r?$", drafts.read(path)):
        message = "this file holds cases and never runs, since its name begins with '_'"
        hint = f"call it _setup{suffix} or _teardown{suffix}, or drop the '_'"
        yield note("ignored-file", message, Span(path), hint)
