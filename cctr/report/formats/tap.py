"""TAP version 13, which `prove` and every newer reader accept."""

import json
from collections.abc import Iterator
from itertools import count

from cctr.model.result import CaseResult, Status
from cctr.model.source import Span
from cctr.report.failure import failing_place, failure_text, headline
from cctr.report.run_record import RED, Run, outcome_of
from cctr.report.wording import diagnostic_text, located, one_line, printable

_DIRECTIVES = {Status.SKIPPED: "SKIP", Status.NOT_RUN: "SKIP not run:", Status.XFAILED: "TODO"}


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    outcome = outcome_of(run)
    total, numbers = outcome.counts.total() + len(outcome.errors), count(1)
    yield "TAP version 13\n"
    yield f"1..{total}\n" if total else "1..0 # SKIP no case ran\n"
    for error in outcome.errors:
        yield f"not ok {next(numbers)} - {_escaped(located(error))}\n"
        yield _facts("error", error.message, error.span) + _comment(diagnostic_text(error))
    for result in run.results():
        yield _test_point(next(numbers), result)
        for attempt in run.earlier.get(result.case.key, ()):
            yield _comment(f"attempt {attempt.number}: {headline(result, attempt)}")
    for remark in (*outcome.warnings, *outcome.notes):
        yield _comment(f"{remark.severity}: {diagnostic_text(remark)}")
    yield _comment(f"{outcome.state}: {outcome.sentence}")


def _escaped(text: str) -> str:
    return one_line(text).replace("\\", "\\\\").replace("#", "\\#")


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in printable(text).split("\n") if line)


def _test_point(number: int, result: CaseResult) -> str:
    status = result.status
    verdict = "not ok" if status in RED or status is Status.XFAILED else "ok"
    line = f"{verdict} {number} - {_escaped(result.case.label)}"
    if status in _DIRECTIVES:
        return f"{line} # {_DIRECTIVES[status]} {_escaped(result.reason)}".rstrip() + "\n"
    if status not in RED:
        return f"{line}\n"
    facts = _facts(status, headline(result), failing_place(result))
    return f"{line}\n{facts}{_comment(failure_text(result))}"


def _facts(status: str, message: str, span: Span) -> str:
    """A YAML block of plain scalars, since many readers know little more of YAML than that."""
    facts = {"status": status, "message": one_line(message), "file": one_line(span.path)}
    lines = [
        f"{key}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in (*facts.items(), ("line", span.line))
        if value
    ]
    return "".join(f"  {line}\n" for line in ("---", *lines, "..."))
