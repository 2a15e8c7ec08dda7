"""Parse every file of every suite, before anything runs."""

import os
from collections.abc import Iterable, Mapping

from cctr.model.plan import File, Plan, Role, Suite
from cctr.model.source import Diagnostic, has_error
from cctr.plan.cases import FilePlanner, Scope
from cctr.plan.discover import (
    FIXTURE,
    SETUP,
    STDIN,
    TEARDOWN,
    Found,
    discover,
    is_test_name,
    path_error,
)
from cctr.plan.load import Loader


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
    loader = Loader()
    loader.contents.update(drafts or {})
    on_disk = STDIN not in found.files

    def plan_file(name: str, role: Role, scope: Scope, loader: Loader = loader) -> File | None:
        if role is not Role.TEST and not (on_disk and found.has(name)):
            return None
        document = loader.document(
            found.path(name) if on_disk else STDIN, found.files.get(name, False)
        )
        return document and FilePlanner(document, found.name, role, scope, loader).plan()

    shared = Scope()
    setup = plan_file(SETUP, Role.SETUP, shared)
    scopes = {name: Scope(shared) for name in sorted(found.files, key=os.fsencode)}
    files = [plan_file(name, Role.TEST, scope) for name, scope in scopes.items()]
    if on_disk and (found.has(TEARDOWN) or any(shared.waiting.values())):
        # Whether `<<id>>` is a reference must not depend on which files were asked for.
        for name in filter(is_test_name, set(os.listdir(found.directory)) - scopes.keys()):
            scopes[name] = Scope(shared)
            scopes[name].waiting = waiting = dict(shared.waiting)
            plan_file(name, Role.TEST, scopes[name], Loader())
            shared.waiting.update({key: False for key in shared.waiting if not waiting[key]})
    everything = Scope(shared, *scopes.values())
    teardown = plan_file(TEARDOWN, Role.TEARDOWN, everything)
    loader.diagnostics += everything.unresolved()

    fixture = found.path(FIXTURE) if on_disk and found.has(FIXTURE) else None
    if fixture and not os.path.exists(fixture):
        loader.diagnostics.append(path_error("the fixture is a link that leads nowhere", fixture))
    suite = Suite(
        found.name,
        found.directory,
        fixture if fixture and os.path.isdir(fixture) else None,
        setup,
        tuple(file for file in files if file),
        teardown,
        tuple(loader.inputs),
    )
    unique = sorted(dict.fromkeys(loader.diagnostics), key=lambda diagnostic: diagnostic.span)
    return suite, [loader.quoted(diagnostic) for diagnostic in unique]
