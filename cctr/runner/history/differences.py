"""The differences between the contracts of a git revision and those of the working tree."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from cctr.authoring.changes import Comparison, Files, Tree, contracts_of, corpus_files
from cctr.model.change import Change, Finding, Impact
from cctr.model.plan import CaseInfo, Plan
from cctr.model.source import Diagnostic, Severity, Span
from cctr.plan.build import build_plan
from cctr.report.formats import changes as forms
from cctr.runner.history.revision import GitRevision
from cctr.runner.planning import known_secrets
from cctr.runner.quoted_secrets import Hide, hider

_MOST_EDITS = 10


def edits_by_case(old: GitRevision, earlier: Plan, paths: list[str]) -> Callable[[CaseInfo], str]:
    """A function that says what the working tree has made of a case of the revision."""
    plan = build_plan(old.entered(path) for path in paths if os.path.lexists(path))
    hide, before = secret_hider(old, earlier, plan), contracts_of(earlier)
    files = Files(Tree(old.content, old.is_executable), Tree(_content, _is_executable))
    comparison = Comparison(before, contracts_of(plan), files)
    by_row = {(row.info.file, row.info.number): item for item in before for row in item.rows}
    broken = {error.span.path for error in errors_of(plan)}

    def edits(case: CaseInfo) -> str:
        contract = by_row[case.file, case.number]
        changes = comparison.changes_of(contract)
        lines = [forms.line(without_secrets(Finding(change, 1, ""), hide)) for change in changes]
        if len(lines) > _MOST_EDITS:
            lines[_MOST_EDITS:] = [f"… and {len(lines) - _MOST_EDITS} more, which --diff lists"]
        if case.file in broken:
            lines.append("its file has errors, which --check lists")
        if not contract.suite.fixture and old.has(os.path.join(contract.folder, "fixture")):
            lines.append("its fixture is gone, so it ran without one")
        return "\n".join(lines) or "the case is unchanged"

    return edits


def secret_hider(old: GitRevision, earlier: Plan, plan: Plan) -> Hide:
    hide_earlier = hider(earlier, known_secrets(earlier), old.content)
    return hider(plan, known_secrets(plan), _content, then=hide_earlier)


def errors_of(plan: Plan) -> list[Diagnostic]:
    return [found for found in plan.diagnostics if found.severity is Severity.ERROR]


def findings_between(
    old: GitRevision, earlier: Plan, plan: Plan, reports: Iterable[str]
) -> list[Finding]:
    before, after = contracts_of(earlier), contracts_of(plan)

    def apart() -> list[str]:
        return [*corpus_files(before), *corpus_files(after), *reports]

    findings = Comparison(before, after, Files(*trees(old), apart)).findings()
    doubts = list(_unknowns(old, earlier, plan))
    if not (findings or doubts):
        doubts += _warning_changes(earlier, plan)
    return findings + [Finding(change, 0, "") for change in doubts]


def _unknowns(old: GitRevision, earlier: Plan, plan: Plan) -> Iterator[Change]:
    """A change for each file that could not be compared, and so may differ."""
    for path in dict.fromkeys(error.span.path for error in errors_of(earlier)):
        what = "it had errors at the revision, so only some of it was compared"
        yield Change(Impact.CHANGED, Span(path, 1), what)
    was, now = (
        {path for suite in side.with_shared().suites for path in suite.inputs}
        for side in (earlier, plan)
    )
    unversioned = old.unversioned(now)
    for path in sorted(unversioned):
        what = "git does not keep this file, so there is no telling what it was"
        yield Change(Impact.CHANGED, Span(path, 1), what)
    for path in sorted(path for path in was - unversioned if not old.has(path)):
        yield Change(Impact.CHANGED, Span(path, 1), "the revision read this file, and lacked it")


def _warning_changes(earlier: Plan, plan: Plan) -> Iterator[Change]:
    """A change for each warning that is new or gone, since one fails a `--strict` run."""
    was, now = _warnings(earlier), _warnings(plan)
    for side, other, state in ((was, now, "gone"), (now, was, "new")):
        surplus = Counter(found.code for found in side) - Counter(found.code for found in other)
        for found in {found.code: found for found in side if found.code in surplus}.values():
            yield Change(Impact.CHANGED, found.span, f"a warning is {state}", new=found.message)


def _warnings(plan: Plan) -> list[Diagnostic]:
    cases = (case for suite in plan.with_shared().suites for case in suite.cases())
    every = dict.fromkeys((*plan.diagnostics, *(one for case in cases for one in case.warnings)))
    return [found for found in every if found.severity is Severity.WARNING]


def without_secrets(finding: Finding, hide: Hide) -> Finding:
    impact, span, *texts = finding.change
    return Finding(Change(impact, span, *map(hide, texts)), finding.cases, hide(finding.name))


def trees(old: GitRevision) -> tuple[Tree, Tree]:
    """The revision and the working tree. What git does not keep counts as the same in both."""

    def is_borrowed(path: str) -> bool:
        return not old.has(path) and os.path.isfile(path) and bool(old.unversioned([path]))

    def old_files_below(path: str, is_moved: bool) -> list[str]:
        starts = [path] if is_moved else old.suspects(path)
        old.fetch(starts)
        return list(_files_below(old.old(path), list(map(old.old, starts)), lambda _: set()))

    def new_files_below(path: str, is_moved: bool) -> list[str]:
        return list(_files_below(path, [path] if is_moved else old.suspects(path), old.unversioned))

    earlier = Tree(
        lambda path: _content(path) if is_borrowed(path) else old.content(path),
        lambda path: old.is_executable(path) if old.has(path) else _is_executable(path),
        old_files_below,
    )
    return earlier, Tree(_content, _is_executable, new_files_below)


def _content(path: str) -> bytes | None:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return None


def _is_executable(path: str) -> bool:
    return os.path.isfile(path) and bool(os.stat(path).st_mode & stat.S_IXUSR)


def _files_below(
    root: str, starts: list[str], passed_over: Callable[[list[str]], set[str]]
) -> Iterator[str]:
    """The files at or below `starts`, through links. `passed_over` is asked once per level."""
    level = list(filter(os.path.lexists, starts)) if os.path.isdir(root) else []
    seen = set() if root in starts else {os.path.realpath(root)}
    while level:
        unwanted, below = passed_over(level), []
        for path in (path for path in level if path not in unwanted):
            if not os.path.isdir(path):
                yield os.path.relpath(path, root)
            elif (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                with suppress(OSError):
                    below += [
                        f"{path}/{name}" for name in sorted(os.listdir(path)) if name != ".git"
                    ]
        level = below
