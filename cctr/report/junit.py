"""JUnit XML, with Surefire's elements for earlier attempts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from html import escape

from cctr.model.result import Attempt, CaseResult, Status
from cctr.model.source import Diagnostic, Span
from cctr.report.outcome import STATUS_WORDS, outcome_of
from cctr.report.run import Run, SuiteRecord
from cctr.report.text import attempt_headline, diagnostic_text, failure_text, one_line, printable
from cctr.report.wording import headline, located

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


def render(run: Run) -> Iterator[str]:
    outcome = outcome_of(run)
    totals = _totals(outcome.counts, len(outcome.errors))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield f'<testsuites name="cctr" {totals} time="{run.seconds:.3f}">\n'
    if outcome.errors:
        yield from _errors(outcome.errors)
    for suite in run.suites:
        yield from _suite(suite, run)
    yield "</testsuites>\n"


def _text(text: str) -> str:
    # Jenkins and GitLab would publish the file that this mark names.
    return escape(printable(text), quote=False).replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")


def _quoted(text: str) -> str:
    return '"' + escape(one_line(text)).replace("\t", "&#9;") + '"'


def _totals(counts: Counter[Status], errors: int = 0) -> str:
    kinds = Counter(error=errors)
    for status, count in counts.items():
        kinds[_ELEMENTS.get(status, "")] += count
    return (
        f'tests="{kinds.total()}" failures="{kinds["failure"]}" errors="{kinds["error"]}"'
        f' skipped="{kinds["skipped"]}"'
    )


def _opening(group: str, name: str, span: Span, seconds: float, seen: _Names) -> str:
    """GitLab keeps only one of the cases that share a name, so a later one gets a number."""
    name = unique = one_line(name)
    while seen[group, unique]:
        seen[group, name] += 1
        unique = f"{name} ({seen[group, name]})"
    seen[group, unique] = 1
    place = f" file={_quoted(span.path.removeprefix('./'))}" if span.path else ""
    place += f' line="{span.line}"' if span.line else ""
    names = f"classname={_quoted(group)} name={_quoted(unique)}"
    return f'    <testcase {names}{place} time="{seconds:.3f}"'


def _errors(errors: list[Diagnostic]) -> Iterator[str]:
    """Readers count only test cases, so what belongs to no case becomes one."""
    seen: _Names = Counter()
    yield f'  <testsuite name="{_RUN_SUITE}" {_totals(Counter(), len(errors))} time="0.000">\n'
    for error in errors:
        yield _opening(_RUN_SUITE, located(error), error.span, 0.0, seen) + ">\n"
        yield _element("error", error.message, error.kind, _text(diagnostic_text(error)))
        yield "    </testcase>\n"
    yield "  </testsuite>\n"


def _suite(suite: SuiteRecord, run: Run) -> Iterator[str]:
    times = f'time="{suite.seconds:.3f}"'
    if suite.started:
        began = datetime.fromtimestamp(suite.started.time, UTC)
        times += f' timestamp="{began.isoformat(timespec="seconds")}"'
    yield f"  <testsuite name={_quoted(suite.name)} {_totals(suite.counts())} {times}>\n"
    seen: _Names = Counter()
    for result in suite.results:
        case = result.case
        # Jenkins reads what comes before the last dot as a package.
        group = f"{case.suite}.{case.stem.replace('.', '_')}"
        opening = _opening(group, case.name, case.span, result.seconds, seen)
        body = "".join(_body(result, run.earlier.get(case.key, ())))
        yield f"{opening}>\n{body}    </testcase>\n" if body else f"{opening}/>\n"
    yield "  </testsuite>\n"


def _element(tag: str, message: str, kind: str, content: str) -> str:
    kind = f" type={_quoted(kind)}" if kind else ""
    return f"      <{tag} message={_quoted(message)}{kind}>{content}</{tag}>\n"


def _cause(attempt: Attempt | None) -> str:
    return attempt.failures[0].cause if attempt and attempt.failures else ""


def _body(result: CaseResult, earlier: Iterable[Attempt]) -> Iterator[str]:
    status, remarks = result.status, []
    if status is Status.FAILED:
        text = _text(failure_text(result))
        yield _element("failure", headline(result), _cause(result.attempt), text)
    elif tag := _ELEMENTS.get(status):
        word = STATUS_WORDS[status]
        message = word if result.reason in ("", word) else f"{word}: {result.reason}"
        text = _text(failure_text(result) or message)
        yield _element(tag, message, status if tag == "error" else "", text)
    for attempt in earlier:
        message = f"attempt {attempt.number}: {attempt_headline(result, attempt)}"
        if tag := _EARLIER.get(status):
            trace = f"<stackTrace>{_text(failure_text(result, attempt))}</stackTrace>"
            yield _element(tag, message, _cause(attempt), trace)
        else:
            remarks.append(message)
    remarks += (f"{found.severity}: {diagnostic_text(found)}" for found in result.diagnostics)
    remarks += (f"artifact: {path}" for path in result.artifacts)
    if result.attempt and result.attempt.output:
        yield f"      <system-out>{_text(result.attempt.output)}</system-out>\n"
    if remarks:
        yield f"      <system-err>{_text(chr(10).join(remarks))}</system-err>\n"
