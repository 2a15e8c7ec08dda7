"""The examiner of `%openapi`: hold a case's requests, or a mock, to a description."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from cctr.check.context import Hide, Miss, miss
from cctr.directives.contracts import MOCK, MOCKING, OPENAPI
from cctr.directives.http import BASE
from cctr.drivers.http import is_at_base
from cctr.engine.descriptions import Unfetched, description_for, from_file
from cctr.engine.examiner import Examined
from cctr.engine.scope import SuiteScope
from cctr.engine.task import CaseScope
from cctr.model.coverage import Call
from cctr.model.events import Described, Problem
from cctr.model.exchange import Exchange
from cctr.model.observation import Cause, Observation
from cctr.model.result import Failure
from cctr.model.source import Diagnostic, Severity, Span
from cctr.openapi.description import Description
from cctr.openapi.files import Flaw, is_url
from cctr.openapi.judge import judge, judge_reply, no_operation
from cctr.openapi.validation import Violation

if TYPE_CHECKING:
    from cctr.drivers.mock.service import Mock

_UNUSABLE = "the description cannot be used"
_UNCHECKED = "it checks nothing; if that is meant, begin its name with 'x-'"
_WAY_OUT = "if that is meant, write '%openapi off' in the case's header"


def begin(suite: SuiteScope) -> None:
    """A description counts towards coverage even if no request is then held to it."""
    cases, files = suite.suite.cases(), suite.suite.all_files()
    of_cases = {case.settings[OPENAPI] for case in cases if case.action is not MOCKING}
    for source in sorted(
        filter(None, of_cases | {file.settings[OPENAPI] for file in files}), key=str
    ):
        try:
            if path := source.known_path:
                _announce(from_file(path, suite), suite)
        except Flaw as flaw:
            suite.error("description", f"{_UNUSABLE}: {flaw}", source.span)


def examine(task: CaseScope, observation: Observation) -> Examined:
    source, is_mock = task.case.settings[OPENAPI], task.case.action is MOCKING
    exchanges = _own(task, observation.exchanges)
    if not source or not (exchanges or (is_mock and not observation.cut_short)):
        return Examined()
    try:
        description = description_for(source, task)
        if is_mock:
            examined = _hold_mock(description, task)
        else:
            _announce(description, task.scope.suite)
            examined = _hold_requests(description, exchanges, bool(task.case.info.debt))
        _tell_slips(description, source.span, task.scope.suite)
        return examined
    except Unfetched as unfetched:
        return Examined((_at(source.span, miss(unfetched.cause, str(unfetched))),))
    except Flaw as flaw:
        unusable = miss(Cause.ERROR, f"{_UNUSABLE}: {flaw}")
        return Examined((_at(source.span, unusable),), is_hopeless=True)


def _announce(description: Description, suite: SuiteScope) -> None:
    suite.resource((Described, description), lambda: suite.run.emit(Described(description.api)))


def _tell_slips(description: Description, span: Span, suite: SuiteScope) -> None:
    """What a server says of itself is not the author's to mend, so there it is only a note."""
    severity = Severity.NOTE if is_url(description.root.file) else Severity.WARNING
    for slip in sorted(description.slips):
        found = Diagnostic(severity, "description", slip, span, _UNCHECKED)
        suite.resource((Problem, slip), partial(suite.run.emit, Problem(found, suite.suite.name)))


def _own(task: CaseScope, exchanges: tuple[Exchange, ...]) -> list[Exchange]:
    """Those that went to the API. Without a base, that is where the first one went."""
    if task.case.settings[BASE]:
        return [exchange for exchange in exchanges if is_at_base(task, exchange.url)]
    return [e for e in exchanges if _host(e) == _host(exchanges[0])]


def _host(exchange: Exchange) -> str:
    return urlsplit(exchange.url).netloc.rpartition("@")[2]


def _hold_requests(description: Description, exchanges: list[Exchange], is_debt: bool) -> Examined:
    misses: list[Miss] = []
    calls: dict[Call, None] = {}
    for exchange in exchanges:
        status, path = exchange.status, urlsplit(exchange.url).path or "/"
        # A path that the author wrote is held even there, since the base may be mistyped.
        if exchange.is_link and not description.covers(path):
            continue
        finding = judge(description, exchange, 200 <= status < 300)
        subject, call, request, response, is_described = finding
        # Such an answer pays a debt, since the thing may be gone already. A typo gets it too.
        if is_debt and status in (404, 410):
            call = None
            if not is_described:
                what = f"{subject} was answered {status}, so it may have cleaned up nothing"
                unknown = [no_operation(description, exchange.method, path)]
                misses.append(miss(Cause.CONTRACT, what, *_lines(unknown), _WAY_OUT))
        if request:
            what = f"{subject} was answered {status}, though its description does not allow it"
            way_out = () if is_described else (_WAY_OUT,)
            misses.append(miss(Cause.CONTRACT, what, *_lines(request), *way_out))
        if response:
            what = f"the {status} response to {subject} breaks its description"
            misses.append(miss(Cause.CONTRACT, what, *_lines(response)))
        if call:
            calls[call] = None
    return Examined(tuple(misses), tuple(calls))


def _hold_mock(description: Description, task: CaseScope) -> Examined:
    """Its replies are judged now, as far as they are known, and each exchange when it happens."""
    mock = cast("Mock", task.namesakes(task.case.settings[MOCK])[-1])
    mock.breaches = partial(_breaches, description)
    misses = []
    for line in mock.script.lines:
        if found := judge_reply(description, line.outline()):
            what = f"the reply to {line.label} breaks the provider's description"
            misses.append(_at(line.span, miss(Cause.CONTRACT, what, *_lines(found))))
    return Examined(tuple(misses))


def _breaches(description: Description, exchange: Exchange) -> list[str]:
    try:
        finding = judge(description, exchange, not 400 <= exchange.status < 500)
    except Flaw as flaw:
        return [f"{_UNUSABLE}: {flaw}"]
    return list(_lines(finding.request + finding.response))


def _lines(violations: list[Violation]) -> Iterator[str]:
    for message, place in violations:
        yield message
        yield f"  see {place}"


def _at(span: Span, found: Miss) -> Miss:
    def explain(hide: Hide) -> Failure:
        return found.explain(hide)._replace(span=span)

    return Miss(found.cause, explain)
