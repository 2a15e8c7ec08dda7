"""Parse every file of every suite, before anything runs."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cctr.directives.scopes import SHARED
from cctr.directives.verdicts import EXPLICIT
from cctr.model.plan import Case, File, Plan, Role, Suite
from cctr.model.source import Diagnostic, has_error
from cctr.plan.cases import FilePlanner
from cctr.plan.discover import FIXTURE, STDIN, Found, discover, path_error
from cctr.plan.drafts import NO_DRAFTS, Drafts
from cctr.plan.load import Loader
from cctr.plan.scope import Scope
from cctr.plan.slips import slips
from cctr.plan.tables import Tables
from cctr.sources import SETUPS, TEARDOWNS, is_corpus_name


class _Planned(NamedTuple):
    """A suite, what is wrong with it, and what its setup passes on."""

    suite: Suite
    diagnostics: list[Diagnostic]
    of_setup: Scope


def build_plan(paths: Iterable[str], drafts: Drafts = NO_DRAFTS) -> Plan:
    found, diagnostics = discover(paths, drafts)
    suites: list[Suite] = []
    broken: list[Suite] = []
    planned: dict[Found, _Planned] = {}
    for directory in found:
        suite, problems = _with_outer_problems(directory, planned)
        diagnostics += problems
        if has_error(problems):
            broken.append(suite)
        elif suite.files or not directory.files:
            suites.append(suite)
    return Plan(tuple(suites), tuple(dict.fromkeys(diagnostics)), tuple(broken))


def plan_suite(
    found: Found, drafts: Mapping[str, bytes] | None = None
) -> tuple[Suite, list[Diagnostic]]:
    """`drafts` stand in for the files at their paths."""
    found.drafts = Drafts(drafts)
    return _with_outer_problems(found, {})


def _with_outer_problems(
    found: Found, planned: dict[Found, _Planned]
) -> tuple[Suite, list[Diagnostic]]:
    """No suite runs below a shared setup that does not parse. `planned` holds each once."""
    above = _with_outer_problems(found.outer, planned)[1] if found.outer else []
    if found not in planned:
        planned[found] = _plan(found, planned[found.outer] if found.outer else None)
    return planned[found].suite, above + planned[found].diagnostics


def _plan(found: Found, outer: _Planned | None) -> _Planned:
    loader, tables = Loader(found.drafts), Tables()
    loader.diagnostics += found.twins()
    shared = Scope(outer.of_setup) if outer else Scope()
    setup = _plan_file(found, found.first_of(SETUPS), Role.SETUP, shared, loader, tables)
    if setup and setup.settings[SHARED]:
        # Its directives may be meant for suites that were not asked for.
        shared.governing(shared.names)
    scopes = {name: Scope(shared) for name in sorted(found.files, key=os.fsencode)}
    files = [
        _plan_file(found, name, Role.TEST, scope, loader, tables) for name, scope in scopes.items()
    ]
    last = found.first_of(TEARDOWNS)
    others = _other_scopes(found, shared) if last or shared.unapplied() else []
    everything = Scope(shared, *scopes.values(), *others)
    teardown = _plan_file(found, last, Role.TEARDOWN, everything, loader, tables)
    for scope in (shared, *scopes.values(), everything):
        loader.diagnostics += scope.errors(everything.names)
    suite = Suite(
        found.name,
        found.directory,
        _fixture(found, loader),
        setup,
        tuple(file for file in files if file),
        teardown,
        tuple(loader.inputs),
        outer and outer.suite._replace(files=()),
    )
    loader.diagnostics += (*slips(suite, tables), *found.passed_over)
    if _says_explicit(suite):
        from cctr.plan.slips.explicit import enforced

        loader.diagnostics = enforced(suite, tables, loader)
    return _Planned(suite, loader.distinct(), shared)


def _says_explicit(suite: Suite) -> bool:
    governed: tuple[File | Case, ...] = (*suite.all_files(), *suite.cases())
    return any(each.settings[EXPLICIT] for each in governed)


def _plan_file(
    found: Found, name: str | None, role: Role, scope: Scope, loader: Loader, tables: Tables
) -> File | None:
    if name is None:
        return None
    path = STDIN if found.is_stdin else found.path(name)
    document = loader.document(path, found.files.get(name, False))
    return document and FilePlanner(document, found.name, role, scope, loader, tables).plan()


def _other_scopes(found: Found, shared: Scope) -> list[Scope]:
    """Whether `<<id>>` is a reference must not depend on which files were asked for."""
    names = filter(is_corpus_name, found.drafts.all_names_in(found.directory) - found.files.keys())
    scopes = {name: Scope(shared) for name in names}
    for name, scope in scopes.items():
        _plan_file(found, name, Role.TEST, scope, Loader(found.drafts), Tables())
    return list(scopes.values())


def _fixture(found: Found, loader: Loader) -> str | None:
    if not found.has(FIXTURE):
        return None
    path = found.path(FIXTURE)
    if not os.path.exists(path):
        loader.diagnostics.append(path_error("the fixture is a link that leads nowhere", path))
    return path if os.path.isdir(path) else None
