"""When each suite ran, and which of its cases ran at once."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cctr.model.result import CaseResult, Status
from cctr.model.source import PARSE, Severity
from cctr.report.run_record import Run, SuiteRecord, worst

# Narrower pieces are joined, so that 100,000 cases make no larger a picture than 300.
_LEAST_PERCENT = 0.4
# A case's start and its duration come from two clocks, so its very end may overlap the next.
_SURE_SHARE = 0.9


class Piece(NamedTuple):
    """Cases that ran one after another. `left` and `right` are percentages of the run."""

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


def bars(run: Run) -> Iterator[Bar]:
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
        lanes = [_pieces(lane, zero, scale) for lane in _lanes(suite.results)]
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


def _pieces(lane: list[CaseResult], zero: float, scale: float) -> list[Piece]:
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
