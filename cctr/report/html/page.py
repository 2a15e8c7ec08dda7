"""The facts that the page's templates lay out."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import groupby, pairwise
from urllib.parse import quote

from cctr.model.findings import RANKS
from cctr.model.result import PASSING, Attempt, AuditScore, CaseResult, Status
from cctr.model.units import counted
from cctr.report.failure import failing_place, gist, has_more_output, headline, sections
from cctr.report.grids import matrices
from cctr.report.html.timeline import bars
from cctr.report.left_behind import leftover_of
from cctr.report.run_record import (
    BROKEN,
    STATUS_DISPLAY,
    STATUS_WORDS,
    Run,
    State,
    count_words,
    outcome_of,
    scope_of,
    worst,
)
from cctr.report.wording import StyledLine, excerpt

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


def context(run: Run, artifacts_href: str | None) -> dict[str, object]:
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
        "bars": list(bars(run)),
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
        "pieces": _pieces,
    }


def _pieces(line: StyledLine) -> list[str]:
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
    """By identity, since logs that were merged may hold one case twice."""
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
    """Of attempts in a row that failed alike, the number of the first, and the last."""
    runs = (list(run) for _, run in groupby(attempts, lambda a: a._replace(number=0, seconds=0)))
    return [(run[0].number, run[-1]) for run in runs]


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
