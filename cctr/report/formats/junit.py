"""JUnit XML, with Surefire's elements for earlier attempts.

A failure's `message` holds its first difference, since many test views show nothing else.
`system-out` has the output of a failed case, and `system-err` its warnings, artifacts and the
attempts of a `%wait`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cctr.model.result import Attempt, CaseResult, Status
from cctr.model.source import Diagnostic, Span
from cctr.report.failure import failure_text, gist
from cctr.report.run_record import STATUS_WORDS, Run, SuiteRecord, outcome_of
from cctr.report.wording import diagnostic_text, located, one_line, printable

_Names = Counter[tuple[str, str]]

_RUN_SUITE = "(cctr)"
_ELEMENTS = {
    Status.FAILED: "failure",
    Status.INTERRUPTED: "error",
    Status.BLOCKED: "error",
    Status.SKIPPED: "skipped",
    Status.XFAILED: "skipped",
    Status.NOT_RUN: "skipped",
}
# A late pass under `%wait` is a plain pass, which these elements would brand as flaky.
_EARLIER = {
    Status.FLAKY: "flakyFailure",
    Status.FAILED: "rerunFailure",
    Status.INTERRUPTED: "rerunError",
}


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    outcome = outcome_of(run)
    totals = _totals(outcome.counts, len(outcome.errors))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield _opening("testsuites", name="cctr", **totals, time=f"{run.seconds:.3f}")
    if outcome.errors:
        totals = _totals(Counter(), len(outcome.errors))
        yield from _suite(_errors(outcome.errors), name=_RUN_SUITE, **totals, time="0.000")
    for suite in run.suites:
        facts = _totals(suite.counts()) | {"time": f"{suite.seconds:.3f}"}
        if suite.started:
            began = datetime.fromtimestamp(suite.started.time, UTC)
            facts["timestamp"] = began.isoformat(timespec="seconds")
        yield from _suite(_cases(suite, run), name=one_line(suite.name), **facts)
    yield "</testsuites>\n"


def _opening(tag: str, **facts: str) -> str:
    whole = tostring(Element(tag, facts), "unicode", short_empty_elements=False)
    return whole.removesuffix(f"</{tag}>") + "\n"


def _suite(cases: Iterable[Element], **facts: str) -> Iterator[str]:
    """The text of a `testsuite`, written a case at a time so that memory does not grow."""
    yield "  " + _opening("testsuite", **facts)
    for case in cases:
        indent(case, level=2)
        yield f"    {tostring(case, 'unicode')}\n"
    yield "  </testsuite>\n"


def _totals(counts: Counter[Status], errors: int = 0) -> dict[str, str]:
    kinds = Counter(error=errors)
    for status, count in counts.items():
        kinds[_ELEMENTS.get(status, "")] += count
    totals = kinds.total(), kinds["failure"], kinds["error"], kinds["skipped"]
    return dict(zip(("tests", "failures", "errors", "skipped"), map(str, totals), strict=True))


def _add(parent: Element, tag: str, text: str, **facts: str) -> Element:
    child = SubElement(parent, tag, {key: one_line(fact) for key, fact in facts.items() if fact})
    # Jenkins and GitLab would publish the file that this mark names.
    child.text = printable(text).replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
    return child


def _testcase(group: str, name: str, span: Span, seconds: float, seen: _Names) -> Element:
    """A `testcase` element. A repeated name gets a number, since GitLab would keep only one."""
    name = unique = one_line(name)
    while seen[group, unique]:
        seen[group, name] += 1
        unique = f"{name} ({seen[group, name]})"
    seen[group, unique] = 1
    place = {"file": one_line(span.path.removeprefix("./")), "line": str(span.line or "")}
    facts = {"classname": one_line(group), "name": unique} | {k: v for k, v in place.items() if v}
    return Element("testcase", facts, time=f"{seconds:.3f}")


def _errors(errors: list[Diagnostic]) -> Iterator[Element]:
    """A `testcase` for each error that belongs to no case, since readers count nothing else."""
    seen: _Names = Counter()
    for error in errors:
        element = _testcase(_RUN_SUITE, located(error), error.span, 0.0, seen)
        _add(element, "error", diagnostic_text(error), message=error.message, type=error.kind)
        yield element


def _cases(suite: SuiteRecord, run: Run) -> Iterator[Element]:
    seen: _Names = Counter()
    for result in suite.results:
        case = result.case
        # Jenkins reads what comes before the last dot as a package.
        group = f"{case.suite}.{case.stem.replace('.', '_')}"
        element = _testcase(group, case.name, case.span, result.seconds, seen)
        _describe(element, result, run.earlier.get(case.key, ()))
        yield element


def _cause(attempt: Attempt | None) -> str:
    return attempt.failures[0].cause if attempt and attempt.failures else ""


def _describe(case: Element, result: CaseResult, earlier: Iterable[Attempt]) -> None:
    status, remarks = result.status, []
    if status is Status.FAILED:
        cause = _cause(result.attempt)
        _add(case, "failure", failure_text(result), message=gist(result), type=cause)
    elif tag := _ELEMENTS.get(status):
        word = STATUS_WORDS[status]
        message = word if result.reason in ("", word) else f"{word}: {result.reason}"
        kind = status if tag == "error" else ""
        _add(case, tag, failure_text(result) or message, message=message, type=kind)
    for attempt in earlier:
        message = f"attempt {attempt.number}: {gist(result, attempt)}"
        if tag := _EARLIER.get(status):
            element = _add(case, tag, "", message=message, type=_cause(attempt))
            _add(element, "stackTrace", failure_text(result, attempt))
        else:
            remarks.append(message)
    remarks += (f"{found.severity}: {diagnostic_text(found)}" for found in result.diagnostics)
    remarks += (f"artifact: {path}" for path in result.artifacts)
    if result.attempt and result.attempt.output:
        _add(case, "system-out", result.attempt.output)
    if remarks:
        _add(case, "system-err", "\n".join(remarks))
