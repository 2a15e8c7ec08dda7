"""Parse every file of every suite, before anything runs."""

import os
from collections.abc import Iterable, Mapping

from cctr.model.plan import File, Plan, Role, Suite
from cctr.model.source import Diagnostic, has_error
from cctr.plan.cases import FilePlanner
from cctr.plan.discover import FIXTURE, STDIN, Found, discover, path_error
from cctr.plan.load import Loader
from cctr.plan.scope import Scope
from cctr.sources import SETUP, TEARDOWN, is_corpus_name


def build_plan(paths: Iterable[str]) -> Plan:
    found, diagnostics = discover(paths)
    suites: list[Suite] = []
    broken: list[Suite] = []
    for directory in found:
        suite, problems = plan_suite(directory)
        diagnostics += problems
        if has_error(problems):
            broken.append(suite)
        elif suite.files or not directory.files:
            suites.append(suite)
    return Plan(tuple(suites), tuple(diagnostics), tuple(broken))


def plan_suite(
    found: Found, drafts: Mapping[str, bytes] | None = None
) -> tuple[Suite, list[Diagnostic]]:
    """`drafts` stand in for the files at their paths."""
    loader = Loader()
    loader.contents.update(drafts or {})
    shared = Scope()
    setup = _plan_file(found, SETUP, Role.SETUP, shared, loader)
    scopes = {name: Scope(shared) for name in sorted(found.files, key=os.fsencode)}
    files = [_plan_file(found, name, Role.TEST, scope, loader) for name, scope in scopes.items()]
    others = _other_scopes(found, shared) if found.has(TEARDOWN) or shared.unapplied() else []
    everything = Scope(shared, *scopes.values(), *others)
    teardown = _plan_file(found, TEARDOWN, Role.TEARDOWN, everything, loader)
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
    )
    return suite, loader.distinct()


def _plan_file(found: Found, name: str, role: Role, scope: Scope, loader: Loader) -> File | None:
    if role is not Role.TEST and not found.has(name):
        return None
    path = STDIN if found.is_stdin else found.path(name)
    document = loader.document(path, found.files.get(name, False))
    return document and FilePlanner(document, found.name, role, scope, loader).plan()


def _other_scopes(found: Found, shared: Scope) -> list[Scope]:
    """Whether `<<id>>` is a reference must not depend on which files were asked for."""
    names = filter(is_corpus_name, set(os.listdir(found.directory)) - found.files.keys())
    scopes = {name: Scope(shared) for name in names}
    for name, scope in scopes.items():
        _plan_file(found, name, Role.TEST, scope, Loader())
    return list(scopes.values())


def _fixture(found: Found, loader: Loader) -> str | None:
    if not found.has(FIXTURE):
        return None
    path = found.path(FIXTURE)
    if not os.path.exists(path):
        loader.diagnostics.append(path_error("the fixture is a link that leads nowhere", path))
    return path if os.path.isdir(path) else None
