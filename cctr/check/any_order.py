"""Compare an output with its block under `%unordered`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from cctr.check.align import Line
from cctr.check.context import Context, Hide, Miss, shorten
from cctr.check.diff import unmatched
from cctr.check.references import resolve
from cctr.check.text import Compared, compare_status, shown_lines
from cctr.check.unordered import Row, pair_lines, rows_of, text_of_row, with_near_misses
from cctr.check.values import show
from cctr.model.document import Capture
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Case
from cctr.model.result import Failure
from cctr.model.units import counted

_SHOWN_REPEATS = 5


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    line, body = observation.split(case.block)
    first, status = len(observation.status_lines), compare_status(line, observation, context)
    if status.miss or not body:
        return status
    rows, lines = rows_of(resolve(body, context)), observation.output.split("\n")[first:]
    shown = shown_lines(observation.output)[first:]
    paired = pair_lines(rows, shown)
    if paired.missing and len(lines) > len(shown) and observation.output:
        paired = pair_lines(rows, lines)
        paired = paired._replace(surplus=[n for n in paired.surplus if n < len(shown)])
    if not (paired.missing or paired.surplus):
        return Compared(status.captures | paired.captures)

    def explain(hide: Hide) -> Failure:
        _, missing, surplus, _ = with_near_misses(paired, rows, lines)
        hidden = hide(observation.output).split("\n")[first:]
        failure = unmatched(
            [_as_line(rows[n]) for n in missing], [hidden[n] for n in surplus], hide
        )
        counts = f"{counted(len(missing), 'line')} missing, {len(surplus)} not expected"
        odd = [*(rows[n] for n in missing), *(lines[n] for n in surplus)]
        repeats = (shorten(hide(remark), 200) for remark in _repeats(odd, rows, lines))
        message = f"the lines differ, whatever their order: {counts}"
        return failure._replace(message=message, details=tuple(islice(repeats, _SHOWN_REPEATS)))

    return Compared({}, Miss(Cause.TEXT, explain))


def _as_line(row: Row) -> Line:
    parts = (row,) if isinstance(row, str) else row
    text = text_of_row(parts)
    return Line(text, text, parts, tuple(part for part in parts if isinstance(part, Capture)))


def _repeats(odd: list[Row], rows: list[Row], lines: list[str]) -> Iterator[str]:
    """It would puzzle to be told that a line is missing, or not expected, and see it there."""
    wanted, came = Counter(rows), Counter[Row](lines)
    for line in dict.fromkeys(odd):
        if wanted[line] and came[line]:
            yield f"{show(line)} came {counted(came[line], 'time')}, not {wanted[line]}"
