"""Runs that are made of events, for states and sizes that a real run reaches slowly or by luck."""

from cctr.model.coverage import Api, Call, Operation
from cctr.model.events import (
    AttemptFailed,
    CaseFinished,
    Described,
    Problem,
    ProcessMark,
    RunFinished,
    RunStarted,
    SuiteFinished,
    SuiteOutline,
    SuiteStarted,
)
from cctr.model.observation import Cause, Exhibit
from cctr.model.plan import CaseInfo, Cell, Selection
from cctr.model.result import Attempt, CaseResult, Failure, ServiceLog, Status
from cctr.model.source import Diagnostic, Severity, Span
from cctr.report.formats import github, html, junit, markdown, tap
from cctr.report.run_record import Run

START = 1_800_000_000.0
DIFFERS = Attempt(1, 0.5, 0, (Failure(Cause.TEXT, diff=("-a", "+b")),), "b")
RENDERERS = {
    "junit": junit.render,
    "tap": tap.render,
    "markdown": markdown.render,
    "github": github.render,
    "html": html.render,
}


def text_of(name, run):
    return "".join(RENDERERS[name](run, "kept"))


def result(status="passed", number=0, *, name=None, suite="s", cell=None, **fields):
    status = Status(status)
    name = f"case {number}" if name is None else name
    case = CaseInfo(suite, f"{suite}/t.txt", number, 10 * number + 1, name, cell=cell)
    if status in (Status.FAILED, Status.XFAILED, Status.INTERRUPTED):
        fields.setdefault("attempt", DIFFERS)
    elif status in (Status.PASSED, Status.FLAKY):
        fields.setdefault("attempt", Attempt(1, 0.5, 0))
    if status not in (Status.PASSED, Status.FLAKY, Status.FAILED):
        fields.setdefault("reason", "a reason")
    return CaseResult(case, status, 0.5, **{"command": "echo b", **fields})


def problem(severity="error", message="a problem", kind="parse", suite=None):
    return Problem(Diagnostic(Severity(severity), kind, message, Span("s/t.txt", 3, 2)), suite)


def run_of(*items, code=0, strict=False, interrupt=None, planned=None, selection=None):
    """Items are results and other events. Without a `code`, nothing ever finishes."""
    results = [item for item in items if isinstance(item, CaseResult)]
    suites = list(dict.fromkeys(found.case.suite for found in results))
    outline = (SuiteOutline("s", "s", planned or len(results)),)
    events = [
        RunStarted("1.0", START, selection or Selection(), strict, outline, ProcessMark(1, ""))
    ]
    events += (SuiteStarted(name, START + n, "scratch") for n, name in enumerate(suites))
    events += (CaseFinished(item) if isinstance(item, CaseResult) else item for item in items)
    if code is not None:
        events += (SuiteFinished(name, START + n + 1) for n, name in enumerate(suites))
        events.append(RunFinished(START + len(suites), code, interrupt))
    run = Run()
    for event in events:
        run(event)
    return run


def saying(text):
    """A failed run with `text` wherever a user's words can be."""
    span = Span(text, 7, 3)
    failure = Failure(Cause.CONSTRAINT, text, span, ((text, text),), (text,), (f"-{text}", "+b"))
    attempt = Attempt(2, 0.5, 1, (failure,), text, (ServiceLog(text, text),), ((text, text),))
    attempt = attempt._replace(exhibits=(Exhibit(text, text),))
    remarks = [Diagnostic(severity, text, text, span, text, text) for severity in Severity]
    named = {"name": text, "suite": text}
    failed = result(
        "failed",
        **named,
        cell=Cell(1, text, 0, text, text, text),
        command=text,
        attempt=attempt,
        diagnostics=tuple(remarks[1:]),
        artifacts=(text,),
    )
    return run_of(
        Problem(remarks[0]),
        AttemptFailed(failed.case, attempt._replace(number=1)),
        failed,
        result("passed", 1, **named),
        result("skipped", 2, **named, reason=text),
        result("blocked", 3, **named, reason=text),
        code=1,
        selection=Selection((text,), text, (text,), (text,), text),
    )


def covered(third="DELETE /items/{id}"):
    """A run that called two of three operations, and the third only in a case that failed."""
    offered = {"POST /items": ("201",), "GET /items/{id}": ("200", "404"), third: ("204",)}
    api = Api("key", "Items", tuple(Operation(*each) for each in offered.items()))
    calls = Call("key", 0, 201), Call("key", 1, 200), Call("key", 1, 403)
    failed = result("failed", 1, calls=(Call("key", 2, 204),))
    return run_of(Described(api), result(calls=calls), failed, code=1)
