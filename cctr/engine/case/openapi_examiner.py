"""The examiner of `%openapi`: get a suite's descriptions, and hold requests and mocks to them.

A URL is fetched once for each suite, with the case's default headers, and must give one whole
document. Under `%base`, requests to another origin are left alone, and so is a redirect or link
that leads outside the described paths. An answer that breaks the description ends a `%wait` or
`%retry` at once, unless it is a 5xx. A mock inherits no description, and counts towards no
coverage.
"""

import errno
import os
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from importlib import import_module
from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from cctr.check.context import Hide, Miss, miss
from cctr.directives.families.contracts import MOCK, OPENAPI, Source
from cctr.directives.families.http import BASE
from cctr.directives.families.timing import TIMEOUT
from cctr.drivers.http import download, is_at_base
from cctr.engine.case.attempts import Examined
from cctr.engine.case.task import CaseScope
from cctr.engine.scope import SuiteScope
from cctr.model.coverage import Call
from cctr.model.document import Template
from cctr.model.events import Described, FileRead, Problem
from cctr.model.limits import show_size
from cctr.model.observation import Cause, Exchange, Filled, Observation, Refused, plain
from cctr.model.plan import Case, File, Suite
from cctr.model.result import Breach, Failure
from cctr.model.source import Diagnostic, Severity, Span, note, warning
from cctr.openapi.description import Description
from cctr.openapi.documents import DESCRIPTION_BYTES, Flaw, Read, is_url
from cctr.openapi.excuses import Violation
from cctr.openapi.judge import judge, judge_reply, no_operation

if TYPE_CHECKING:
    from cctr.drivers.mock import Mock
    from cctr.openapi.overlay import Overlay

_UNUSABLE = "the description cannot be used"
_WAY_OUT = "if that is meant, write '%openapi off' in the case's header"
_IDLE = "if the description was mended, delete the action"


class _Unfetched(Exception):
    """The error for a URL that gave no document. Another attempt may get one."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def begin(suite: SuiteScope) -> None:
    """Read the files that are known by now. They count towards coverage even with no request."""
    cases, files = suite.suite.cases(), suite.suite.all_files()
    of_cases = {case.settings[OPENAPI] for case in cases if not case.settings[MOCK]}
    sources = filter(None, of_cases | {file.settings[OPENAPI] for file in files})
    read = partial(_read_file, suite)
    for source in sorted(sources, key=str):
        path, overlay = source.known_path(source.location), source.known_path(source.overlay)
        try:
            if path and (overlay or not source.overlay):
                description = _load(path, overlay, read, suite)
                _announce(description, suite)
                _tell_remarks(description, source.span, suite)
            elif overlay:
                _read_overlay(overlay, read)
        except Flaw as flaw:
            error = _error_for(flaw, source)
            suite.error(error.kind, error.message, error.span)


def check(suite: Suite) -> Iterator[Diagnostic]:
    """The faults of a suite's descriptions and overlays, as far as they are known files."""
    governed: tuple[File | Case, ...] = (*suite.all_files(), *suite.cases())
    read = partial(_content, suite)
    for source in filter(None, {each.settings[OPENAPI] for each in governed}):
        path, changes = source.known_path(source.location), source.known_path(source.overlay)
        try:
            overlay = _read_overlay(changes, read) if changes else None
            if path and (overlay or not source.overlay):
                for place, reason in Description(path, read, overlay).idle_actions:
                    yield warning("idle-action", reason, place, _IDLE)
        except Flaw as flaw:
            yield _error_for(flaw, source)


def _error_for(flaw: Flaw, source: Source) -> Diagnostic:
    if flaw.span:
        message = f"the overlay cannot be used: {flaw.problem}"
        return Diagnostic(Severity.ERROR, "overlay", message, flaw.span)
    return Diagnostic(Severity.ERROR, "description", f"{_UNUSABLE}: {flaw}", source.span)


def examine(task: CaseScope, observation: Observation) -> Examined:
    source, mock = task.case.settings[OPENAPI], task.case.settings[MOCK]
    exchanges = _sent_to_the_api(task, observation.exchanges)
    if source and observation.exchanges and not exchanges:
        _note_unheld(task, source)
    if not source or not (exchanges or (mock and not observation.cut_short)):
        return Examined()
    description = None
    try:
        description = _description_for(source, task)
        if mock:
            examined = _hold_mock(description, source.span, task)
        else:
            _announce(description, task.scope.suite)
            examined = _hold_requests(description, exchanges, observation)
        _tell_remarks(description, source.span, task.scope.suite)
        return examined
    except _Unfetched as unfetched:
        return Examined((_failing(miss(unfetched.cause, str(unfetched)), source.span),))
    except Flaw as flaw:
        unusable = miss(Cause.ERROR, f"{_UNUSABLE}: {flaw}")
        failing = _failing(unusable, source.span, Breach(str(flaw)))
        calls = tuple(_calls(description, exchanges)) if description else ()
        return Examined((failing,), calls, is_hopeless=True)


def _note_unheld(task: CaseScope, source: Source) -> None:
    """A case's own `%openapi` is meant for its request, so leaving that alone is worth a note."""
    if OPENAPI.among(task.case.text.directives):
        message = "this %openapi checks nothing, since the request does not go to the %base"
        hint = "give the case a %base of its own"
        _tell_once(
            source.span, note("unheld-request", message, source.span, hint), task.scope.suite
        )


def _tell_once(key: object, found: Diagnostic, suite: SuiteScope) -> None:
    suite.resource((Problem, key), partial(suite.run.emit, Problem(found, suite.suite.name)))


def _description_for(source: Source, task: CaseScope) -> Description:
    """The description with the case's values in its location. Raises Flaw or _Unfetched."""
    urls: dict[str, Filled] = {}

    def locate(template: Template) -> str:
        filled = task.fill(template)
        urls[plain(filled)] = filled
        return source.path_of(plain(filled)) or plain(filled)

    def read(location: str) -> bytes:
        return _fetch(urls[location], task) if is_url(location) else _read_file(suite, location)

    suite = task.scope.suite
    try:
        overlay = locate(source.overlay) if source.overlay else None
        return _load(locate(source.location), overlay, read, suite)
    except Refused as refused:
        raise Flaw(str(refused)) from None


def _load(location: str, overlay: str | None, read: Read, suite: SuiteScope) -> Description:
    """The description under its overlay, read once for a suite."""

    def load() -> Description | Flaw:
        try:
            return Description(location, read, _read_overlay(overlay, read) if overlay else None)
        except Flaw as flaw:
            return flaw

    loaded = suite.resource((Description, location, overlay), load)
    if isinstance(loaded, Flaw):
        raise Flaw(loaded.problem, loaded.span)
    return loaded


def _read_overlay(location: str, read: Read) -> "Overlay":
    """Read an overlay. Its module is loaded only now, since JSONPath is slow to import."""
    return cast("Overlay", import_module("cctr.openapi.overlay").read_overlay(location, read))


def _content(suite: Suite, path: str) -> bytes:
    if (promised := suite.promised(path)) is not None:
        return promised
    # Opening a pipe would wait for ever.
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "it is not a regular file")
    with open(path, "rb") as file:
        return file.read(DESCRIPTION_BYTES + 1)


def _read_file(suite: SuiteScope, path: str) -> bytes:
    """The file's content. The log records it as an input of the run, even if it is missing."""
    content = None
    try:
        content = _content(suite.suite, path)
        return content
    finally:
        digest = None if content is None else sha256(content).hexdigest()
        suite.run.emit(FileRead(suite.suite.name, path, digest))


def _fetch(url: Filled, task: CaseScope) -> bytes:
    limits = task.limits(task.case.settings[TIMEOUT])._replace(max_output=DESCRIPTION_BYTES)
    seen = download(url, task, limits)
    if seen.cut_short is Cause.LIMIT:
        raise ValueError(f"it is larger than the limit of {show_size(DESCRIPTION_BYTES)}")
    if seen.cut_short:
        cause = Cause.INTERRUPT if seen.cut_short is Cause.INTERRUPT else Cause.ERROR
        message = f"the description at {plain(url)} could not be read: {seen.problem}"
        raise _Unfetched(cause, message)
    return seen.written.encode()


def _announce(description: Description, suite: SuiteScope) -> None:
    suite.resource((Described, description), lambda: suite.run.emit(Described(description.api)))


def _tell_remarks(description: Description, span: Span, suite: SuiteScope) -> None:
    """Report, once each, the idle actions of the overlay and the parts that are not checked."""
    for place, reason in description.idle_actions:
        _tell_once((place, reason), warning("idle-action", reason, place, _IDLE), suite)
    for message, hint, is_slip in sorted(remarks := description.unchecked.copy()):
        # What a server says of itself is not the author's to mend, so there a slip is only a note.
        is_own = is_slip and not is_url(description.root.file)
        _tell_once(
            message, (warning if is_own else note)("description", message, span, hint), suite
        )
    description.unchecked -= remarks


def _sent_to_the_api(task: CaseScope, exchanges: tuple[Exchange, ...]) -> list[Exchange]:
    """The exchanges that went to the API. Without a base, that is where the first one went."""
    if task.case.settings[BASE]:
        return [exchange for exchange in exchanges if is_at_base(task, exchange.url)]
    return [e for e in exchanges if _host(e) == _host(exchanges[0])]


def _host(exchange: Exchange) -> str:
    return urlsplit(exchange.url).netloc.rpartition("@")[2]


def _calls(description: Description, exchanges: list[Exchange]) -> Iterator[Call]:
    """The operations that were called, found without judging them."""
    for exchange in exchanges:
        if endpoint := description.find(exchange.method, urlsplit(exchange.url).path or "/")[0]:
            yield Call(description.api.key, endpoint.number, exchange.status)


def _hold_requests(
    description: Description, exchanges: list[Exchange], seen: Observation
) -> Examined:
    """Judge a case's requests and their responses by the description."""
    misses: list[Miss] = []
    calls: dict[Call, None] = {}
    broken = partial(_broken, description)
    for exchange in exchanges:
        status, path = exchange.status, urlsplit(exchange.url).path or "/"
        # A path that the author wrote is held even there, since the base may be mistyped.
        if exchange.is_link and not description.covers(path):
            continue
        finding = judge(description, exchange, exchange.is_accepted)
        subject, call, request, response, is_described = finding
        # A mistyped path gets the same answer as a thing that is gone already.
        if seen.was_gone and status == seen.ending:
            call = None
            if not is_described:
                what = f"{subject} was answered {status}, so it may have cleaned up nothing"
                unknown = [no_operation(description, exchange.method, path)]
                misses.append(miss(Cause.CONTRACT, what, *_lines(unknown), _WAY_OUT))
        if request:
            what = f"{subject} was answered {status}, though its description does not allow it"
            misses.append(broken(what, request, advice="" if is_described else _WAY_OUT))
        if response:
            what = f"the {status} response to {subject} breaks its description"
            misses.append(broken(what, response))
        if call:
            calls[call] = None
    return Examined(tuple(misses), tuple(calls))


def _hold_mock(description: Description, span: Span, task: CaseScope) -> Examined:
    """Judge a mock's replies now, as far as they are known, and each exchange when it happens."""
    mock = cast("Mock", task.namesakes(task.case.settings[MOCK])[-1])
    mock.breaches = partial(_breaches, description, span, task.scope.suite)
    misses = []
    for line in mock.script.lines:
        if found := judge_reply(description, line.outline()):
            what = f"the reply to {line.label} breaks the provider's description"
            misses.append(_broken(description, what, found, line.span))
    return Examined(tuple(misses))


def _breaches(
    description: Description, span: Span, suite: SuiteScope, exchange: Exchange
) -> list[str]:
    try:
        finding = judge(description, exchange, not exchange.is_rejected)
    except Flaw as flaw:
        return [f"{_UNUSABLE}: {flaw}"]
    _tell_remarks(description, span, suite)
    return list(_lines(finding.request + finding.response))


def _lines(violations: list[Violation]) -> Iterator[str]:
    for message, place, _ in violations:
        yield message
        yield f"  see {place}"


def _broken(
    description: Description,
    what: str,
    violations: list[Violation],
    span: Span | None = None,
    advice: str = "",
) -> Miss:
    """The failure for some violations, with the actions of an overlay that would excuse them."""
    top, overlay = description.root.file, description.overlay
    home, breaches, details = overlay.location if overlay else "", [], list(_lines(violations))
    for _, place, excuses in violations:
        within = [one for one in excuses if one.file == top]
        breaches += [Breach(place, str(one), one.turn, top, home) for one in within]
        if not excuses or len(within) < len(excuses):
            breaches.append(Breach(place))
    if overlay and any(one.file != top for found in violations for one in found.excuses):
        details.append(f"an overlay changes only {top}, and not the files that it refers to")
    return _failing(miss(Cause.CONTRACT, what, *details, *filter(None, [advice])), span, *breaches)


def _failing(found: Miss, span: Span | None, *breaches: Breach) -> Miss:
    def explain(hide: Hide) -> Failure:
        # An action that holds a secret would not work once that is hidden.
        shown = (
            Breach(hide(place), action * (hide(action) == action), turn, hide(top), hide(overlay))
            for place, action, turn, top, overlay in dict.fromkeys(breaches)
        )
        return found.explain(hide)._replace(span=span, breaches=tuple(shown))

    return Miss(found.cause, explain)
