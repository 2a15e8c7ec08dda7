"""Compare the contracts in the working tree with those at a git revision."""

import os
from collections.abc import Iterable, Iterator
from contextlib import chdir
from functools import cache

from cctr.authoring.changes import Files, compare, contracts_of, corpus_files
from cctr.model.change import Change, Finding, Impact
from cctr.model.plan import Plan, Selection
from cctr.model.source import Diagnostic, Severity, Span
from cctr.plan.build import build_plan
from cctr.plan.discover import STDIN, shown_path, split_line
from cctr.report import changes as forms
from cctr.report.github import inert
from cctr.report.summary import error_lines
from cctr.runner.destinations import claim, refusing
from cctr.runner.diff_secrets import Hide, hider
from cctr.runner.invocation import Invocation, UsageError
from cctr.runner.revision import Revision, revision
from cctr.runner.session import User
from cctr.runner.trees import OldTree, WorkingTree
from cctr.sources import SETUPS_AND_TEARDOWNS, is_source


def main(invocation: Invocation, user: User, diff: str) -> int:
    paths = _paths(invocation.selection)
    with revision(diff, paths) as old:
        paths = [old.entered(path) if old.has(old.entered(path)) else path for path in paths]
        old.fetch(_with_setups(paths), is_source)
        # A path that only the revision has is no mistake: its cases are gone.
        plan = build_plan(path for path in paths if os.path.lexists(path) or not old.has(path))
        claim(invocation.files, plan)
        earlier = _old_plan(old, paths, plan)
        with chdir(old.old(".")):
            hide = hider(earlier)
        hide = hider(plan, hide)
        if errors := _errors(plan):
            user.say(hide("\n".join(error_lines(errors))), err=True)
            return 1
        reports = invocation.files.values()
        findings = [_hidden(found, hide) for found in _findings(old, earlier, plan, reports)]
    text = "\n".join(forms.lines(findings, diff))
    user.say(inert(text) + "".join(forms.annotations(findings)) if invocation.github else text)
    if path := invocation.reports.get("markdown"):
        with refusing("--markdown", path), open(path, "a", encoding="utf-8") as file:
            file.writelines(forms.summary(findings, diff))
    is_weakened = any(found.change.impact is Impact.WEAKENED for found in findings)
    return int(invocation.options.strict and is_weakened)


def _paths(selection: Selection) -> list[str]:
    paths = list(selection.paths)
    if selection != Selection(selection.paths) or STDIN in paths:
        raise UsageError("it compares whole files and folders, and takes no selection", "--diff")
    return [split_line(path)[0] for path in paths]


def _with_setups(paths: list[str]) -> Iterator[str]:
    """A file brings the setup and teardown of its suite, and of each folder above that."""
    for path in paths:
        yield path
        folder = os.path.abspath(path)
        while folder != (folder := os.path.dirname(folder)):
            yield from (os.path.join(folder, name) for name in SETUPS_AND_TEARDOWNS)


def _errors(plan: Plan) -> list[Diagnostic]:
    return [found for found in plan.diagnostics if found.severity is Severity.ERROR]


def _old_plan(old: Revision, paths: list[str], plan: Plan) -> Plan:
    """Most revisions read the files that today's does. If one wants others, it gets them all."""
    suites = (*plan.with_shared().suites, *plan.broken)
    inputs = {path for suite in suites for path in suite.inputs}
    old.fetch([*inputs, *(suite.directory for suite in suites)], is_source)
    parsed = {file.path for suite in suites for file in suite.all_files()}
    for path in filter(os.path.isfile, old.unversioned(inputs - parsed)):
        old.borrow(path)
    there = [old.old(path) for path in paths if old.has(path)]
    with chdir(old.old(".")):
        earlier = build_plan(there)
    if _errors(earlier):
        old.fetch([old.root])
        with chdir(old.old(".")):
            earlier = build_plan(there)
    return earlier


def _findings(
    old: Revision, earlier: Plan, plan: Plan, reports: Iterable[str]
) -> Iterator[Finding]:
    @cache
    def place(path: str) -> str:
        return shown_path(old.current(path))

    before, after = contracts_of(earlier, place), contracts_of(plan, place)

    def apart() -> list[str]:
        return [*corpus_files(before), *corpus_files(after), *reports]

    files = Files(OldTree(old), WorkingTree(old), apart)
    for found in compare(before, after, files):
        span = found.change.span
        yield found._replace(
            change=found.change._replace(span=span._replace(path=place(span.path)))
        )
    for path in dict.fromkeys(error.span.path for error in _errors(earlier)):
        what = "it had errors at the revision, so only some of it was compared"
        yield Finding(Change(Impact.CHANGED, Span(place(path), 1), what), 0, "")
    inputs = {path for suite in plan.with_shared().suites for path in suite.inputs}
    for path in sorted(old.unversioned(inputs)):
        what = "git does not keep this file, so there is no telling what it was"
        yield Finding(Change(Impact.CHANGED, Span(path, 1), what), 0, "")


def _hidden(finding: Finding, hide: Hide) -> Finding:
    impact, span, *texts = finding.change
    return Finding(Change(impact, span, *map(hide, texts)), finding.cases, hide(finding.name))
