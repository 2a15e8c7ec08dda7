"""Parse every file of every suite, before anything runs."""

import os
import time
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from cctr.directives.families.scopes import SHARED
from cctr.directives.families.verdicts import EXPLICIT
from cctr.model.document import Directive
from cctr.model.plan import Case, File, Plan, Role, Suite
from cctr.model.source import Diagnostic, has_error
from cctr.plan.cases import FilePlanner
from cctr.plan.cram_files import take_cram_files
from cctr.plan.discover import FIXTURE, STDIN, Found, discover, path_error
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.plan.inheritance import Scope
from cctr.plan.load import Loader
from cctr.plan.slips import slips
from cctr.plan.slips.aliases import missed_definitions
from cctr.plan.table_cases import Tables
from cctr.sources import SETUPS, TEARDOWNS, is_corpus_name

_PATIENCE_SECONDS = 0.15


class _Planned(NamedTuple):
    """A suite, what is wrong with it, and what its setup passes on."""

    suite: Suite
    diagnostics: list[Diagnostic]
    of_setup: Scope


class _PlannedTests(NamedTuple):
    """A file of tests, and all that planning it has added to its suite.

    It holds again for the same `given` and the same `contents` of the files that it read.
    """

    given: object
    contents: dict[str, bytes]
    file: File | None
    scope: Scope
    applied: set[Directive]
    loader: Loader
    tables: Tables


def build_plan(paths: Iterable[str], drafts: Drafts = NO_DRAFTS) -> Plan:
    """The plan of all suites that the paths lead to."""
    return Planner().plan(*discover(paths, drafts))


def plan_suite(
    found: Found, drafts: Mapping[str, bytes] | None = None
) -> tuple[Suite, list[Diagnostic]]:
    """One suite and its diagnostics. `drafts` stand in for the files at their paths."""
    found.drafts = Drafts(drafts)
    return Planner().with_outer_problems(found, {})


class Planner:
    """Plans suites. From one plan to the next, it plans only the files of tests that changed."""

    def __init__(self) -> None:
        self._earlier: dict[str, _PlannedTests] = {}
        self._focus: Container[str] | None = None
        self._deadline = 0.0

    def plan(
        self, found: list[Found], diagnostics: list[Diagnostic], focus: Container[str] | None = None
    ) -> Plan:
        """The plan for what `discover` gave.

        With `focus`, it is quick and holds for those files only: slips are sought nowhere else,
        and once that has taken long, any other file keeps the plan that it had.
        """
        self._focus, self._deadline = focus, time.process_time() + _PATIENCE_SECONDS
        suites: list[Suite] = []
        broken: list[Suite] = []
        planned: dict[Found, _Planned] = {}
        outers = {directory.outer for directory in found}
        for directory, cram in [(each, take_cram_files(each, diagnostics)) for each in found]:
            if cram is not None and not directory.files and directory not in outers:
                # The setup and the fixture beside them serve other files.
                bare = Suite(directory.name, directory.directory, None, None, (), None)
                suites += [_with_files(bare, cram)] if cram else []
                continue
            suite, problems = self.with_outer_problems(directory, planned)
            suite = _with_files(suite, cram) if cram else suite
            diagnostics += problems
            if has_error(problems):
                broken.append(suite)
            elif suite.files or not directory.files:
                suites.append(suite)
        return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)), tuple(broken))

    def with_outer_problems(
        self, found: Found, planned: dict[Found, _Planned]
    ) -> tuple[Suite, list[Diagnostic]]:
        """A suite with its diagnostics and those of the shared setups above it.

        `planned` holds the suites that are planned already.
        """
        above = self.with_outer_problems(found.outer, planned)[1] if found.outer else []
        if found not in planned:
            planned[found] = self._suite(found, planned[found.outer] if found.outer else None)
        return planned[found].suite, above + planned[found].diagnostics

    def _suite(self, found: Found, outer: _Planned | None) -> _Planned:
        loader, tables = Loader(found.drafts), Tables()
        loader.diagnostics += found.twins()
        shared = Scope(outer.of_setup) if outer else Scope()
        setup = _plan_file(found, found.first_of(SETUPS), Role.SETUP, shared, loader, tables)
        if setup and setup.settings[SHARED]:
            # Its directives may be meant for suites that were not asked for.
            shared.governing(shared.names)
        names = sorted(found.files, key=os.fsencode)
        tests = [self._tests(found, name, shared, loader.contents) for name in names]
        for each in tests:
            loader.absorb(each.loader)
            tables.absorb(each.tables)
        last = found.first_of(TEARDOWNS)
        # Whether `<<id>>` is a reference must not depend on which files were asked for.
        others = _not_asked_for(found) if last or shared.unapplied() else ()
        scopes = [each.scope for each in tests]
        everything = Scope(
            shared, *scopes, *(self._tests(found, name, shared, {}).scope for name in others)
        )
        teardown = _plan_file(found, last, Role.TEARDOWN, everything, loader, tables)
        for scope in (shared, *scopes, everything):
            loader.diagnostics += scope.errors(everything.names)
        suite = Suite(
            found.name,
            found.directory,
            _fixture(found, loader),
            setup,
            tuple(each.file for each in tests if each.file),
            teardown,
            tuple(loader.inputs),
            outer and outer.suite._replace(files=()),
            headings={span: table.headings() for span, table in tables.by_case.items()},
        )
        loader.diagnostics += (*slips(suite, tables, self._focus), *found.passed_over)
        loader.diagnostics += missed_definitions(suite, loader.contents, self._focus)
        if _says_explicit(suite):
            from cctr.plan.slips.explicit import enforced

            loader.diagnostics = enforced(suite, tables, loader, self._focus)
        return _Planned(suite, loader.distinct(), shared)

    def _tests(
        self, found: Found, name: str, shared: Scope, contents: dict[str, bytes]
    ) -> _PlannedTests:
        """The plan of one file of tests, which is the earlier one if nothing has changed.

        `contents` are the files that the suite has read so far, none of which is read twice.
        """
        path, scope, loader = found.path(name), Scope(shared), Loader(found.drafts, contents)
        given = found.name, found.files.get(name, False), scope.state()
        tests = self._earlier.get(path)
        is_aside = self._focus is not None and path not in self._focus
        may_be_stale = is_aside and time.process_time() > self._deadline
        if not (
            tests and (may_be_stale or (tests.given == given and loader.still_has(tests.contents)))
        ):
            loader, tables, scope.applied = Loader(found.drafts, contents), Tables(), set()
            file = _plan_file(found, name, Role.TEST, scope, loader, tables)
            read = {path: contents[path] for path in loader.inputs}
            tests = _PlannedTests(given, read, file, scope, scope.applied, loader, tables)
            if not loader.has_missed:
                self._earlier[path] = tests
        shared.applied |= tests.applied
        tests.scope.applied = shared.applied
        return tests


def _with_files(suite: Suite, more: list[File]) -> Suite:
    return suite._replace(
        files=(*suite.files, *more), inputs=(*suite.inputs, *(file.path for file in more))
    )


def _says_explicit(suite: Suite) -> bool:
    files, word = suite.all_files(), EXPLICIT.name.encode()
    # Below the top of a file, only a Markdown fence can say it.
    cases = (case for file in files if word in file.content for case in file.cases)
    governed: tuple[File | Case, ...] = (*files, *cases)
    return any(each.settings[EXPLICIT] for each in governed)


def _plan_file(
    found: Found, name: str | None, role: Role, scope: Scope, loader: Loader, tables: Tables
) -> File | None:
    if name is None:
        return None
    path = STDIN if found.is_stdin else found.path(name)
    document = loader.document(path, found.files.get(name, False))
    return document and FilePlanner(document, found.name, role, scope, loader, tables).plan()


def _not_asked_for(found: Found) -> Iterable[str]:
    """The names of the directory's files of tests that the command line left out."""
    return filter(is_corpus_name, found.drafts.all_names_in(found.directory) - found.files.keys())


def _fixture(found: Found, loader: Loader) -> str | None:
    if not found.has(FIXTURE):
        return None
    path = found.path(FIXTURE)
    if not os.path.exists(path):
        loader.diagnostics.append(path_error("the fixture is a link that leads nowhere", path))
    return path if os.path.isdir(path) else None
