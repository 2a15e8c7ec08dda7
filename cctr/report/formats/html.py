"""The report as one self-contained HTML page: the facts that `templates/` lays out."""

import base64
import hashlib
import os
import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from cctr.model.limits import counted
from cctr.model.result import PASSING, RANKS, Attempt, AuditScore, CaseResult, Status
from cctr.model.source import PARSE, Severity
from cctr.report.failure import failing_place, gist, has_more_output, headline, sections
from cctr.report.grids import MatrixRow, matrices
from cctr.report.left_behind import leftover_of
from cctr.report.run_record import (
    BROKEN,
    STATUS_DISPLAY,
    STATUS_WORDS,
    Run,
    State,
    SuiteRecord,
    count_words,
    outcome_of,
    scope_of,
    worst,
)
from cctr.report.wording import StyledLine, excerpt, printable

_PACKAGE = "cctr.report.formats"
_PIECES_AT_ONCE = 500
# The status whose colour and mark the verdict borrows.
_TONES = {
    State.PASSED: Status.PASSED,
    State.UNCHECKED: Status.SKIPPED,
    State.RECOVERED: Status.SKIPPED,
    State.FAILED: Status.FAILED,
    State.BLOCKED: Status.BLOCKED,
    State.INTERRUPTED: Status.INTERRUPTED,
    State.INCOMPLETE: Status.INTERRUPTED,
}
# The surrogates that stand for no byte.
_IN_NO_FILE_NAME = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")
_WORD = re.compile(r"[^\W_]+[\W_]*|[\W_]+")
_COLUMN_NAME = re.compile(r"<<(\w+)>>")
# Narrower pieces are joined, so that 100,000 cases make no larger a picture than 300.
_LEAST_PERCENT = 0.4
# A case's start and its duration come from two clocks, so its very end may overlap the next.
_SURE_SHARE = 0.9


def render(run: Run, artifacts_href: str | None = None) -> Iterator[str]:
    """The text of the page, in pieces.

    `artifacts_href` is the path from the page's directory to the artifacts, not yet encoded.
    """
    stream = _template().stream(_context(run, artifacts_href))
    stream.enable_buffering(_PIECES_AT_ONCE)
    return map(printable, stream)


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # The page's security policy lets no script run but the one with this digest.
    script = files(_PACKAGE).joinpath("templates/page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(script=script, script_digest=digest)
    templates.tests["red"] = MatrixRow.is_red
    return templates.get_template("page.html")


def _context(run: Run, artifacts_href: str | None) -> dict[str, object]:
    """The values and functions that the templates use."""
    outcome, results = outcome_of(run), list(run.results())
    broken = [result for result in results if result.status in BROKEN]
    others = (result for result in results if result.status not in BROKEN)
    eventful = [r for r in others if r.status is Status.XFAILED or r.case.key in run.earlier]
    eventful.sort(key=lambda result: result.status is not Status.FLAKY)
    began = run.started.time if run.started else 0
    remarks = outcome.warnings + outcome.notes

    def href(path: str) -> str | None:
        if artifacts_href is None:
            return None
        target = _IN_NO_FILE_NAME.sub("?", posixpath.join(artifacts_href, path.lstrip("/")))
        return quote(target, errors="surrogateescape")

    return {
        "run": run,
        "outcome": outcome,
        "tone": _TONES[outcome.state],
        "results": results,
        "scope": scope_of(run),
        "began": datetime.fromtimestamp(began, UTC) if began else None,
        "left": leftover_of(run),
        "broken": broken,
        "name_pieces": _name_cutter(results),
        "eventful": eventful,
        "anchor": _anchors(broken + eventful),
        "blocked": run.blocked_groups(),
        "grids": sorted(matrices(run), key=lambda grid: BROKEN.isdisjoint(grid.counts())),
        "bars": list(_bars(run)),
        "coverage": run.coverage(),
        "audit": _score(results),
        "porous": sorted(
            (result for result in results if result.audit and result.audit.survivors),
            key=lambda result: result.audit.caught / result.audit.tried if result.audit else 1,
        ),
        "logs": [path for suite in run.suites if suite.finished for path in suite.finished.logs],
        "findings": [found for found in remarks if found.kind in RANKS],
        "remarks": [found for found in remarks if found.kind not in RANKS],
        "words": STATUS_WORDS,
        "marks": {status: shown.mark for status, shown in STATUS_DISPLAY.items()},
        "href": href,
        "earlier": lambda result: _repeats(run.earlier.get(result.case.key, [])),
        "duration": _duration,
        "headline": headline,
        "count_words": count_words,
        "counted": counted,
        "title_pieces": _COLUMN_NAME.split,
        "has_more_output": has_more_output,
        "sections": sections,
        "excerpt": excerpt,
        "failing_place": failing_place,
        "gist": _gist,
        "worst": worst,
        "pieces": _marked_pieces,
    }


def _marked_pieces(line: StyledLine) -> list[str]:
    """The text of a line, cut so that every second piece is marked."""
    cuts = [
        0,
        *(at for stretch in line.marks for at in stretch if stretch[0] < stretch[1]),
        len(line.text),
    ]
    return [line.text[start:end] for start, end in pairwise(cuts)]


def _name_cutter(results: list[CaseResult]) -> Callable[[CaseResult], list[tuple[str, bool]]]:
    """A function that cuts a case's name into pieces, and says of each whether it is telling.

    A word is telling if another name of the file, such as another row's, first differs there.
    """
    names = sorted({(result.case.file, f"{result.case.name}\0") for result in results})

    def sharing(file: str, start: str) -> int:
        return bisect_left(names, (file, f"{start}\U0010ffff")) - bisect_left(names, (file, start))

    def pieces(result: CaseResult) -> list[tuple[str, bool]]:
        file, name = result.case.file, f"{result.case.name}\0"

        def is_telling(word: re.Match[str]) -> bool:
            return sharing(file, name[: word.end()]) < sharing(file, name[: word.start()])

        return [
            ("".join(word[0] for word in words).removesuffix("\0"), telling)
            for telling, words in groupby(_WORD.finditer(name), is_telling)
        ]

    return pieces


def _anchors(results: list[CaseResult]) -> Callable[[CaseResult], str | None]:
    """A function that gives the id of a result's card, if it has one.

    It goes by identity, since logs that were merged may hold one case twice.
    """
    names = {id(result): f"case-{number}" for number, result in enumerate(results, 1)}
    return lambda result: names.get(id(result))


def _gist(result: CaseResult) -> str:
    if result.status in PASSING and result.attempt:
        return f"passed on attempt {result.attempt.number}"
    return result.reason if result.status is Status.XFAILED else gist(result)


def _score(results: list[CaseResult]) -> AuditScore | None:
    scores = [result.audit for result in results if result.audit]
    caught, tried = sum(each.caught for each in scores), sum(each.tried for each in scores)
    return AuditScore(caught, tried) if scores else None


def _repeats(attempts: list[Attempt]) -> list[tuple[int, Attempt]]:
    """Each series of attempts that failed alike, as its first number and its last attempt."""
    runs = (list(run) for _, run in groupby(attempts, lambda a: a._replace(number=0, seconds=0)))
    return [(run[0].number, run[-1]) for run in runs]


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


class Piece(NamedTuple):
    """A stretch of a lane on the timeline. `left` and `right` are percentages of the run."""

    left: float
    right: float
    status: Status
    first: CaseResult | None = None
    cases: int = 1


class Bar(NamedTuple):
    """A suite on the timeline. It has as many lanes as it ran cases at once."""

    suite: SuiteRecord
    counts: Counter[Status]
    status: Status
    remark: str
    lanes: list[list[Piece]]


def _bars(run: Run) -> Iterator[Bar]:
    """The timeline: when each suite ran, and which of its cases ran at once."""
    errors = [found for found in run.problems if found.diagnostic.severity is Severity.ERROR]
    unparsed = dict.fromkeys(
        error.suite or os.path.dirname(error.diagnostic.span.path) or "."
        for error in errors
        if error.diagnostic.kind == PARSE
    )
    for name in sorted(unparsed.keys() - {suite.name for suite in run.suites}):
        yield Bar(SuiteRecord(name), Counter(), Status.FAILED, "did not parse, and ran nothing", [])
    times = {
        suite.name: (start := suite.started.time, start + _seconds(suite))
        for suite in run.suites
        if suite.started
    }
    zero = min((start for start, _ in times.values()), default=0.0)
    scale = 100 / (max((end for _, end in times.values()), default=zero) - zero or 1)
    troubled = {error.suite for error in errors}
    for suite in sorted(run.suites, key=lambda suite: times.get(suite.name, (float("inf"),))[0]):
        counts = suite.counts()
        status, remark = worst(counts), "setup failed" if suite.setup_failed else ""
        if suite.started and not suite.finished:
            status, remark = Status.INTERRUPTED, "did not finish"
        elif suite.name in troubled:
            status, remark = Status.FAILED, remark or "has an error"
        lanes = [_lane_pieces(lane, zero, scale) for lane in _lanes(suite.results)]
        if len(lanes) < 2 and suite.started:
            left, right = ((time - zero) * scale for time in times[suite.name])
            lanes = [[Piece(left, right, status)]]
        yield Bar(suite, counts, status, remark, lanes)


def _seconds(suite: SuiteRecord) -> float:
    return suite.seconds or sum(result.seconds for result in suite.results)


def _lanes(results: list[CaseResult]) -> list[list[CaseResult]]:
    """Cases in as few lanes as hold them. A file stays in its lane where it can."""
    lanes: list[list[CaseResult]] = []
    for result in sorted((r for r in results if r.started and r.attempt), key=lambda r: r.started):
        free = [lane for lane in lanes if _end(lane[-1]) <= result.started]
        if free:
            max(free, key=lambda lane: lane[-1].case.file == result.case.file).append(result)
        else:
            lanes.append([result])
    return lanes


def _end(result: CaseResult) -> float:
    return result.started + _SURE_SHARE * result.seconds


def _lane_pieces(lane: list[CaseResult], zero: float, scale: float) -> list[Piece]:
    pieces: list[Piece] = []
    for result in lane:
        left = (result.started - zero) * scale
        piece = Piece(left, left + result.seconds * scale, result.status, result)
        if pieces and left - pieces[-1].left < _LEAST_PERCENT:
            last = pieces.pop()
            status = worst(Counter((last.status, piece.status)))
            piece = last._replace(right=piece.right, status=status, cases=last.cases + 1)
        pieces.append(piece)
    return pieces
