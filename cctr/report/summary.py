"""What the console says once a run is over, in the classic runner's words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from cctr.model.plan import Role
from cctr.model.result import PASSING, CaseResult, Status
from cctr.model.source import PARSE, Diagnostic, Severity
from cctr.report.run import Run, SuiteRecord
from cctr.report.wording import excerpt, failure_lines, located

_PER_KIND = 10
_FURTHER_COUNTS = {
    Status.XFAILED: "failed as expected",
    Status.BLOCKED: "blocked",
    Status.INTERRUPTED: "interrupted",
    Status.NOT_RUN: "not run",
}


def summary_lines(run: Run, verbose: bool) -> Iterator[str]:
    yield from (f"Updated: {update.path}" for update in run.updates)
    yield from (suite_line(suite, run) for suite in run.suites)
    yield from error_lines(run.diagnostics(Severity.ERROR))
    for title, mark, results in failure_groups(run):
        yield from ("", f"{title}:")
        for result in results:
            yield from ("", f"{mark} {result.case.label}")
            yield from failure_lines(result, verbose=verbose, classic=True)
    yield from closing_lines(run, verbose)


def failure_groups(run: Run) -> list[tuple[str, str, list[CaseResult]]]:
    """The cases that are shown in full, under their title and with their mark."""
    failed = [result for result in run.results() if result.status is Status.FAILED]
    groups = [
        ("Updated", "↺", [result for result in failed if result.case.key in run.updated]),
        ("Failures", "✗", [result for result in failed if result.case.key not in run.updated]),
        ("Interrupted", "✗", [r for r in run.results() if r.status is Status.INTERRUPTED]),
    ]
    return [group for group in groups if group[2]]


def _further(counts: Counter[Status]) -> str:
    return "".join(
        f", {counts[status]} {word}" for status, word in _FURTHER_COUNTS.items() if counts[status]
    )


def _passed(counts: Counter[Status]) -> int:
    return sum(counts[status] for status in PASSING)


def suite_line(suite: SuiteRecord, run: Run) -> str:
    counts, total = suite.counts(), len(suite.results)
    if suite.setup_failed:
        return f"⊘ {suite.name}: Setup failed ({total} tests skipped)"
    if total and counts[Status.BLOCKED] == total:
        return f"⊘ {suite.name}: Blocked ({total} tests)"
    if total and counts[Status.NOT_RUN] == total:
        return f"⊘ {suite.name}: Not run ({total} tests)"
    updated = sum(result.case.key in run.updated for result in suite.results) if run.updated else 0
    has_error = any(
        p.suite == suite.name and p.diagnostic.severity is Severity.ERROR for p in run.problems
    )
    if has_error or counts[Status.FAILED] > updated or counts[Status.INTERRUPTED]:
        mark = "✗"
    else:
        mark = "↺" if updated else "⊘" if counts[Status.BLOCKED] or counts[Status.NOT_RUN] else "✓"
    ran = _passed(counts) + counts[Status.FAILED]
    skipped = f", {counts[Status.SKIPPED]} skipped" if counts[Status.SKIPPED] else ""
    return (
        f"{mark} {suite.name}: {_passed(counts)}/{ran} tests passed in {suite.seconds:.2f}s"
        f"{skipped}{_further(counts)}"
    )


def error_lines(errors: list[Diagnostic]) -> Iterator[str]:
    if parse_errors := [error for error in errors if error.kind == PARSE]:
        yield from ("", "Parse Errors:")
    for path, in_file in groupby(parse_errors, lambda error: error.span.path):
        yield from ("", f"✗ {path}")
        for error in in_file:
            yield f"  parse error at line {error.span.line}: {error.message}"
            yield from (f"    {line}" for line in (str(error.span), *excerpt(error)))
    if others := [error for error in errors if error.kind != PARSE]:
        yield from ("", "Errors:")
    for error in others:
        yield from ("", f"✗ {located(error)}", *(f"  {line}" for line in excerpt(error)))


def closing_lines(run: Run, verbose: bool) -> Iterator[str]:
    """What comes after the failures. The closing line is always the last."""
    yield from _block("Blocked", _blocked(run))
    abandoned = (r for r in run.results() if r.case.role is Role.TEARDOWN and _was_left(r, run))
    yield from _block(
        "Teardown steps that did not run", (f"{r.case.label} ({r.reason})" for r in abandoned)
    )
    yield from _block("Warnings", _gathered(run.diagnostics(Severity.WARNING), verbose))
    yield from _block("Notes", _gathered(run.diagnostics(Severity.NOTE), verbose))
    kept = (f"{s.name}: {s.finished.kept}" for s in run.suites if s.finished and s.finished.kept)
    yield from _block("Kept", kept)
    if run.finished and run.finished.interrupt:
        yield from ("", f"Interrupted by {run.finished.interrupt}")
    yield from ("", closing_line(run))


def _was_left(result: CaseResult, run: Run) -> bool:
    return result.status is Status.NOT_RUN and run.suite(result.case.suite).started is not None


def _blocked(run: Run) -> Iterable[str]:
    for first, *others in run.blocked_groups():
        in_one_file = all(other.case.file == first.case.file for other in others)
        scope = first.case.file if in_one_file else first.case.suite
        yield f"{scope if others else first.case.label}: {first.reason}"


def _block(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return ["", f"{title}:", *body] if body else []


def _gathered(diagnostics: list[Diagnostic], verbose: bool) -> Iterator[str]:
    for _, group in groupby(
        sorted(diagnostics, key=lambda found: found.kind), lambda found: found.kind
    ):
        of_kind = list(group)
        shown = of_kind if verbose else of_kind[:_PER_KIND]
        for hint, alike in groupby(shown, lambda found: found.hint):
            yield from map(located, alike)
            yield from (f"  {line}" for line in hint.splitlines())
        if len(shown) < len(of_kind):
            yield f"… and {len(of_kind) - len(shown)} more of this kind; -v shows them"


def closing_line(run: Run) -> str:
    counts: Counter[Status] = Counter()
    for suite in run.suites:
        counts += (
            Counter({Status.SKIPPED: len(suite.results)}) if suite.setup_failed else suite.counts()
        )
    passed, updated, took = _passed(counts), len(run.updated), f"in {run.seconds:.2f}s"
    if passed == counts.total() > 0 and run.finished and run.finished.exit_code == 0:
        return f"All {passed} tests passed {took}"
    failed = max(0, counts[Status.FAILED] - updated)
    if updated:
        first = f"{passed} left unchanged, {updated} updated" + (
            f", {failed} failed" if failed else ""
        )
    else:
        first = f"{passed} passed, {failed} failed"
    return f"Summary: {first}, {counts[Status.SKIPPED]} skipped{_further(counts)} {took}"
