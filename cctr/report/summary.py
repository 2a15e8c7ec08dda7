"""The summary that the console prints after a run, in the classic runner's words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from cctr.model.coverage import Coverage
from cctr.model.plan import Role
from cctr.model.result import PASSING, RANKS, CaseResult, Status
from cctr.model.source import PARSE, Diagnostic, Severity
from cctr.report.breaches import EXCUSING, excusing_lines, without_repeated_flaws
from cctr.report.failure import lines_of, sections
from cctr.report.left_behind import left_behind_lines
from cctr.report.run_record import STATUS_WORDS, Run, SuiteRecord
from cctr.report.wording import BLANK, Style, StyledLine, block, located, quotation, signed

_PER_KIND = 10
_OPERATIONS_PER_LACK = 20
_FURTHER = (Status.XFAILED, Status.BLOCKED, Status.INTERRUPTED, Status.NOT_RUN)


def summary_lines(run: Run, verbose: bool, slowest: int) -> Iterator[StyledLine]:
    yield from opening_lines(run)
    for title, style, results in failure_groups(run):
        yield from (BLANK, title)
        for result in results:
            yield from (BLANK, signed(style, result.case.label))
            # The classic text has no room for an exit status of 1.
            yield from lines_of(sections(result, verbose=verbose, least_status=2))
    yield from closing_blocks(run, verbose, slowest)
    yield from (BLANK, StyledLine("", closing_line(run)))
    yield from left_behind_lines(run, verbose)


def opening_lines(run: Run) -> Iterator[StyledLine]:
    """The lines before the failures: updated files, a line for each suite, and errors."""
    yield from (StyledLine("Updated: ", update.path, Style.UPDATED) for update in run.updates)
    yield from (_suite_line(suite, run) for suite in run.suites)
    yield from _errors(run.diagnostics(Severity.ERROR))


def failure_groups(run: Run) -> list[tuple[StyledLine, Style, list[CaseResult]]]:
    """The updated, failed and interrupted cases, each group with its title and style."""
    failed = [result for result in run.results() if result.status is Status.FAILED]
    stopped = [result for result in run.results() if result.status is Status.INTERRUPTED]
    updated = [run.with_revision(result) for result in failed if result.case.key in run.updated]
    left = [result for result in failed if result.case.key not in run.updated]
    groups = [
        (StyledLine("Updated:", "", Style.TITLE), Style.UPDATED, updated),
        (
            StyledLine("Failures:", "", Style.ERROR_TITLE),
            Style.FAILED,
            without_repeated_flaws(left),
        ),
        (StyledLine("Interrupted:", "", Style.ERROR_TITLE), Style.FAILED, stopped),
    ]
    return [group for group in groups if group[2]]


def _further(counts: Counter[Status]) -> str:
    return "".join(f", {counts[each]} {STATUS_WORDS[each]}" for each in _FURTHER if counts[each])


def _passed(counts: Counter[Status]) -> int:
    return sum(counts[status] for status in PASSING)


def _suite_line(suite: SuiteRecord, run: Run) -> StyledLine:
    counts, total = suite.counts(), len(suite.results)
    if suite.setup_failed:
        return signed(Style.SKIPPED, f"{suite.name}: Setup failed ({total} tests skipped)")
    if total and counts[Status.BLOCKED] == total:
        return signed(Style.SKIPPED, f"{suite.name}: Blocked ({total} tests)")
    if total and counts[Status.NOT_RUN] == total:
        return signed(Style.SKIPPED, f"{suite.name}: Not run ({total} tests)")
    updated = sum(result.case.key in run.updated for result in suite.results) if run.updated else 0
    has_error = any(
        p.suite == suite.name and p.diagnostic.severity is Severity.ERROR for p in run.problems
    )
    if has_error or counts[Status.FAILED] > updated or counts[Status.INTERRUPTED]:
        style = Style.FAILED
    elif updated:
        style = Style.UPDATED
    else:
        style = Style.SKIPPED if counts[Status.BLOCKED] or counts[Status.NOT_RUN] else Style.PASSED
    ran = _passed(counts) + counts[Status.FAILED]
    skipped = f", {counts[Status.SKIPPED]} skipped" if counts[Status.SKIPPED] else ""
    passed = f"{_passed(counts)}/{ran} tests passed in {suite.seconds:.2f}s"
    return signed(style, f"{suite.name}: {passed}{skipped}{_further(counts)}")


def error_lines(errors: list[Diagnostic]) -> Iterator[str]:
    return map(str, _errors(errors))


def _errors(errors: list[Diagnostic]) -> Iterator[StyledLine]:
    if parse_errors := [error for error in errors if error.kind == PARSE]:
        yield from (BLANK, StyledLine("Parse Errors:", "", Style.ERROR_TITLE))
    for path, in_file in groupby(parse_errors, lambda error: error.span.path):
        yield from (BLANK, signed(Style.FAILED, path))
        for error in in_file:
            yield StyledLine("  ", f"parse error at line {error.span.line}: {error.message}")
            yield from (StyledLine("    ", str(error.span)), *_excerpt(error, "    "))
    if others := [error for error in errors if error.kind != PARSE]:
        yield from (BLANK, StyledLine("Errors:", "", Style.ERROR_TITLE))
    for error in others:
        yield from (BLANK, signed(Style.FAILED, located(error)), *_excerpt(error, "  "))


def _excerpt(error: Diagnostic, margin: str) -> Iterator[StyledLine]:
    yield from (StyledLine(margin, line, Style.CODE) for line in quotation(error))
    yield from (StyledLine(margin, line) for line in error.hint.splitlines())


def closing_blocks(run: Run, verbose: bool, slowest: int) -> Iterator[StyledLine]:
    """The blocks between the failures and the closing line, such as warnings and coverage."""
    failed = (r.attempt for r in run.results() if r.status is Status.FAILED)
    if actions := list(excusing_lines(attempt.failures for attempt in failed if attempt)):
        yield from (BLANK, StyledLine(f"{EXCUSING}:", "", Style.TITLE))
        yield from (StyledLine("  ", line, Style.CODE) for line in actions)
    yield from block("Blocked", _blocked(run), Style.WARNING_TITLE)
    abandoned = (r for r in run.results() if r.case.role is Role.TEARDOWN and _was_left(r, run))
    yield from block(
        "Teardown steps that did not run", (f"{r.case.label} ({r.reason})" for r in abandoned)
    )
    warnings = _gathered(run.diagnostics(Severity.WARNING), verbose)
    yield from block("Warnings", warnings, Style.WARNING_TITLE)
    yield from block("Notes", _gathered(run.diagnostics(Severity.NOTE), verbose))
    kept = (f"{s.name}: {s.finished.kept}" for s in run.suites if s.finished and s.finished.kept)
    yield from block("Kept", kept)
    if coverage := run.coverage():
        yield from (BLANK, StyledLine("Coverage: ", coverage.summary, Style.TITLE))
        yield from _lacking_operations(coverage) if verbose else ()
    if run.finished and run.finished.interrupt:
        yield from (BLANK, StyledLine("", f"Interrupted by {run.finished.interrupt}"))
    yield from block("Slowest", slowest_lines(run, slowest))


def _lacking_operations(coverage: Coverage) -> Iterator[StyledLine]:
    for lack, group in groupby(coverage.most_urgent_first(), lambda operation: operation.lack):
        names = [operation.name for operation in group if lack]
        if rest := names[_OPERATIONS_PER_LACK + 1 :]:
            names[_OPERATIONS_PER_LACK:] = [f"… and {len(rest) + 1} more; --html lists them all"]
        yield from (StyledLine(f"  {lack}: ", name, Style.FACT) for name in names)


def slowest_lines(run: Run, count: int) -> Iterator[str]:
    ran = (result for result in run.results() if result.attempt)
    slowest = sorted(ran, key=lambda result: result.seconds, reverse=True)[:count]
    for result in slowest:
        width, case = len(f"{slowest[0].seconds:.2f}"), result.case
        yield f"{result.seconds:{width}.2f}s {case.label} ({case.file}:{case.line})"


def _was_left(result: CaseResult, run: Run) -> bool:
    return result.status is Status.NOT_RUN and run.suite(result.case.suite).started is not None


def _blocked(run: Run) -> Iterable[str]:
    for first, *others in run.blocked_groups():
        in_one_file = all(other.case.file == first.case.file for other in others)
        scope = first.case.file if in_one_file else first.case.suite
        yield f"{scope if others else first.case.label}: {first.reason}"


def _gathered(diagnostics: list[Diagnostic], verbose: bool) -> Iterator[str]:
    """The lines of diagnostics, grouped by kind. Without `verbose`, only the first of each."""
    ordered = sorted(diagnostics, key=lambda found: (RANKS.get(found.kind, 0), found.kind))
    for _, group in groupby(ordered, lambda found: found.kind):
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
    first = f"{passed} left unchanged, {updated} updated" if updated else f"{passed} passed"
    first += f", {failed} failed" if failed or not updated else ""
    return f"Summary: {first}, {counts[Status.SKIPPED]} skipped{_further(counts)} {took}"
