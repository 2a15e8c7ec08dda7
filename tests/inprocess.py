"""Plan and judge a corpus without starting a process, for tests that need many inputs."""

from harness import case

from cctr.check.context import Context
from cctr.check.verdict import judge
from cctr.drivers.http.response import Answered
from cctr.model.observation import JsonText, Observation
from cctr.model.plan import Binding, CaseInfo
from cctr.model.result import Revision
from cctr.model.source import Severity
from cctr.plan.build import plan_suite
from cctr.plan.discover import Found
from cctr.sources import format_of

PATH = "s/t.txt"


def planned(text, beside=None):
    """The cases of `s/t.txt`, and all diagnostics. `beside` holds further files by name."""
    found = Found("s", "s")
    found.files["t.txt"] = True
    files = {"t.txt": text, **(beside or {})}
    drafts = {f"s/{n}": c if isinstance(c, bytes) else c.encode() for n, c in files.items()}
    suite, diagnostics = plan_suite(found, drafts)
    cases = list(suite.cases())
    return cases, diagnostics + [warning for item in cases for warning in item.warnings]


def cases_of(text, beside=None):
    cases, diagnostics = planned(text, beside)
    assert [found for found in diagnostics if found.severity is Severity.ERROR] == []
    return cases


def said(text, beside=None):
    """Each diagnostic as `line:column: message (hint)`, with `warning` first if it is one."""
    return [
        ("warning " if found.severity is Severity.WARNING else "")
        + f"{found.span}: {found.message}".removeprefix(f"{PATH}:")
        + (f" ({found.hint})" if found.hint else "")
        for found in planned(text, beside)[1]
    ]


def answered(status, body="", headers=None):
    """What the HTTP driver makes of a response."""

    def response(seen):
        text = seen.written
        return {
            "status": seen.head,
            "headers": headers or {},
            "text": text,
            "json": JsonText(text),
            "ms": 7,
        }

    output = f"{status}\n{body}".rstrip("\n")
    return Answered(output, head=status, body=body, channels={"response": response})


def situation(expected, seen, *, directives=(), where=(), earlier=None, beside=None):
    """A case, its observation and its context. `earlier` holds the values captured before it."""
    earlier = {n: Binding(v) if isinstance(v, str) else v for n, v in (earlier or {}).items()}
    command = "GET http://127.0.0.1/" if "%http" in directives else "run"
    before = case("run", " ".join(f"<<{name}>>" for name in earlier)) if earlier else ""
    last = cases_of(before + case(command, expected, directives=directives, where=where), beside)[
        -1
    ]
    observation = Observation(seen, 0) if isinstance(seen, str) else seen

    def read(path):
        return beside[path.removeprefix("s/")]

    return last, observation, Context({**earlier, **(last.row or {})}, {"SET": "yes"}, read)


def judged(expected, seen, **options):
    return judge(*situation(expected, seen, **options))


def failures(expected, seen, hide=str, **options):
    return [miss.explain(hide) for miss in judged(expected, seen, **options).misses]


def edited(content, path, blocks):
    """The file with a new block for the case at each line."""
    revisions = [Revision(CaseInfo("s", path, 0, line, ""), new) for line, new in blocks.items()]
    return format_of(path).revised(content, path, revisions)
