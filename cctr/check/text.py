"""Compare a case's output with its expected block."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from cctr.check.align import Line, block_lines
from cctr.check.context import Context, Hide, Miss, miss, shorten
from cctr.check.diff import difference, unmatched
from cctr.check.json_match import Comparison
from cctr.check.matcher import match
from cctr.check.references import resolve
from cctr.check.unordered import Row, pair_lines, rows_of, text_of_row, with_near_misses
from cctr.check.values import UNSEEN, parse_json, show
from cctr.directives.comparing import JSON, UNORDERED
from cctr.model.document import Block, Capture
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure
from cctr.model.units import counted
from cctr.syntax.json_block import parse_json_block, split_status

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_SHOWN_REPEATS = 5


class Compared(NamedTuple):
    """How a block fits. After a miss, `captures` holds those that are certain nevertheless."""

    captures: dict[str, Binding]
    miss: Miss | None = None
    without_tabs: bool = False


def compared_text(case: Case, observation: Observation) -> str:
    """Where the output opens with a status, a block of one line is compared with that alone."""
    if observation.head and "\n" not in case.text.expected:
        return str(observation.head)
    return observation.output


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    if case.settings[JSON]:
        return _compare_json(case, observation, context)
    if not case.block:
        return Compared({})
    if case.settings[UNORDERED]:
        return _compare_in_any_order(case, observation, context)
    return _compare_lines(case.block, compared_text(case, observation), context)


def _compare_lines(block: Block, output: str, context: Context) -> Compared:
    if block == (output,):
        return Compared({})
    parts = resolve(block, context)
    for without_tabs in (False, True) if "\t" in output else (False,):
        text = output.replace("\t", "").rstrip("\n") if without_tabs else output
        captures = match(parts, text)
        # A block cannot end in blank lines, so it need not account for them.
        if captures is None and text[-1:].isspace():
            end = text.find("\n", len(text.rstrip()))
            captures = match(parts, text[:end]) if end >= 0 else None
        if captures is not None:
            return Compared(captures, None, without_tabs)

    def explain(hide: Hide) -> Failure:
        return difference(block_lines(block, context), output, hide)

    return Compared({}, Miss(Cause.TEXT, explain))


def shown_lines(output: str) -> list[str]:
    """A block cannot end in blank lines, so it need not account for them."""
    return output.split("\n")[: output.rstrip().count("\n") + 1] if output.strip() else []


def _compare_in_any_order(case: Case, observation: Observation, context: Context) -> Compared:
    body: Block | None = case.block
    first, status = int(bool(observation.head)), Compared({})
    if observation.head:
        line, body = split_status(case.block)
        status = _compare_lines(line, str(observation.head), context)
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


def written_json(observation: Observation) -> Any:
    """The output's value. Raises ValueError if it has none.

    A command may colour its JSON, but what stands within its strings counts as it was written.
    """
    text = observation.written
    if observation.head or observation.body is None:
        return parse_json(text)
    try:
        return parse_json(_COLOUR.sub("", text))
    except ValueError:
        return parse_json(text if UNSEEN.search(text) else observation.output)


def _compare_json(case: Case, observation: Observation, context: Context) -> Compared:
    body: Block | None = case.block
    status = Compared({})
    if observation.head:
        line, body = split_status(case.block)
        if line:
            status = _compare_lines(line, str(observation.head), context)
        # A request that succeeded in another way may still have made what its body names.
        if not body or (status.miss and not 200 <= observation.head < 300):
            return status
    try:
        actual = written_json(observation)
    except ValueError as error:
        return Compared({}, status.miss or miss(Cause.TEXT, f"the output is not JSON: {error}"))
    comparison = Comparison(context, case.settings[JSON] == "subset", case.settings[UNORDERED])
    if body:
        comparison.compare(parse_json_block(body), actual)
    failure = Miss(Cause.TEXT, comparison.explain) if comparison.differences else None
    return Compared(status.captures | comparison.captures, status.miss or failure)
