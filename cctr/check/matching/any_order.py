"""Compare an output with its block under `%unordered`: each line counts once, in any order.

The case passes if there is any way to pair the lines. Lines that could stand for one another are
captured in the order in which they came, and the status of a response stays first.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from cctr.check.context import Context, Deadline, Hide, Miss, shorten
from cctr.check.expressions.bindings import resolve
from cctr.check.expressions.values import show
from cctr.check.matching.alignment import BlockLine, nearest
from cctr.check.matching.block_diff import unmatched
from cctr.check.matching.in_order import Compared, compare_status, shown_lines
from cctr.check.matching.matcher import match, may_take_no_line
from cctr.check.matching.pairing import Pairing
from cctr.model.document import Capture, Kind
from cctr.model.limits import counted
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Binding, Case
from cctr.model.result import Failure

# A line of the block is its text, or if it has placeholders, its parts.
BlockRow = str | tuple[str | Capture, ...]

_COMPARED_ROWS = 10
_WORD = re.compile(r"\w+")
_WHOLE_WORD = re.compile(r"(?<=[^\w\0])\w+(?=[^\w\0])")


class Paired(NamedTuple):
    """The captures, the rows that found no line and the lines that found no row, by number."""

    captures: dict[str, Binding]
    missing: list[int]
    surplus: list[int]
    # The lines that are left to a placeholder of the type `lines`.
    taken: Sequence[int] = ()


def rows_of(parts: Sequence[str | Capture]) -> list[BlockRow]:
    """The lines of a block whose references are filled. A value may make several."""
    rows: list[BlockRow] = []
    begun: list[str | Capture] = [""]
    for part in (*parts, "\n"):
        if isinstance(part, Capture):
            begun += part, ""
            continue
        first, *others = part.split("\n")
        begun[-1] = f"{begun[-1]}{first}"
        if others:
            rows += tuple(begun) if begun[1:] else str(begun[0]), *others[:-1]
            begun = [others[-1]]
    return rows


def lone_capture(row: BlockRow) -> Capture | None:
    """The row's placeholder, if it stands alone and its line may be absent."""
    if isinstance(row, str) or len(row) != 3 or f"{row[0]}{row[2]}".strip():
        return None
    return row[1] if isinstance(row[1], Capture) and may_take_no_line(row[1]) else None


def text_of_row(row: BlockRow) -> str:
    return "".join(part if isinstance(part, str) else part.source for part in row)


def _with_near_lines(paired: Paired, rows: list[BlockRow], lines: list[str]) -> Paired:
    """The pairing, with the lines that `lines` took as surplus if they are like a missing row."""
    taken, surplus = list(paired.taken), list(paired.surplus)
    for number in paired.missing[:_COMPARED_ROWS]:
        if (near := nearest(text_of_row(rows[number]), [lines[n] for n in taken])) is not None:
            surplus.append(taken.pop(near))
    return paired._replace(surplus=surplus, taken=taken)


def pair_lines(rows: list[BlockRow], lines: list[str]) -> Paired:
    """Give as many rows as possible a line of their own."""
    # Equal lines are interchangeable, so a row of plain text loses nothing by choosing first.
    places: defaultdict[str, list[int]] = defaultdict(list)
    for number in reversed(range(len(lines))):
        places[lines[number]].append(number)
    missing, patterns = [], {}
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            patterns[number] = row
        elif found := places.get(row):
            found.pop()
        else:
            missing.append(number)
    rest = sorted(number for numbers in places.values() for number in numbers)
    if not patterns:
        return Paired({}, missing, rest)
    paired = _Patterns(patterns, {number: lines[number] for number in rest}).pair()
    return paired._replace(missing=sorted(missing + paired.missing))


class _Patterns:
    """Pairs the rows that have placeholders. Those that differ only in names form one group."""

    def __init__(self, rows: dict[int, tuple[str | Capture, ...]], lines: dict[int, str]) -> None:
        self.rows = rows
        self.lines = lines
        self.numbers = list(lines)
        self.takers: list[Capture] = []
        groups: dict[tuple[str | Capture, ...], deque[int]] = defaultdict(deque)
        for number, row in rows.items():
            if (lone := lone_capture(row)) and lone.kind is Kind.LINES:
                self.takers.append(lone)
            else:
                groups[tuple(map(_nameless, row))].append(number)
        self.shapes, self.members = list(groups), list(groups.values())

    @cached_property
    def index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, line in self.lines.items():
            for word in set(_WORD.findall(line)):
                index[word].append(number)
        return index

    def candidates(self, group: int) -> Sequence[int]:
        """The lines that hold the rarest whole word of the row, and its longest text."""
        texts = [part for part in self.shapes[group] if isinstance(part, str)]
        words = _WHOLE_WORD.findall("\n" + "\0".join(texts) + "\n")
        numbers = min((self.index.get(word, []) for word in words), key=len, default=self.numbers)
        longest = max(texts, key=len)
        return [number for number in numbers if longest in self.lines[number]]

    def fits(self, group: int, line: int) -> bool:
        return match(self.shapes[group], self.lines[line]) is not None

    def pair(self) -> Paired:
        pairing = Pairing(cache(self.candidates), self.fits, Deadline())
        for is_optional in (False, True):
            pairing.serve(
                group
                for group, members in enumerate(self.members)
                if bool(lone_capture(self.shapes[group])) == is_optional
                for _ in members
            )
        captures: dict[str, Binding] = {}
        for line, group in sorted(pairing.owners.items()):
            captures |= match(self.rows[self.members[group].popleft()], self.lines[line]) or {}
        missing = []
        for number in (number for members in self.members for number in members):
            if lone := lone_capture(self.rows[number]):
                captures[lone.name] = Binding(None, lone.kind)
            else:
                missing.append(number)
        surplus = [number for number in self.lines if number not in pairing.owners]
        taken = surplus if self.takers else []
        for taker in self.takers:
            text = "\n".join(self.lines[number] for number in surplus)
            captures[taker.name] = Binding(
                text if surplus or not taker.optional else None, taker.kind
            )
            surplus = []
        return Paired(captures, missing, surplus, taken)


def _nameless(part: str | Capture) -> str | Capture:
    return part if isinstance(part, str) else Capture("", part.kind, part.optional, part.pattern)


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
        _, missing, surplus, _ = _with_near_lines(paired, rows, lines)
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


def _as_line(row: BlockRow) -> BlockLine:
    parts = (row,) if isinstance(row, str) else row
    text = text_of_row(parts)
    return BlockLine(text, text, parts, tuple(part for part in parts if isinstance(part, Capture)))


def _repeats(odd: list[BlockRow], rows: list[BlockRow], lines: list[str]) -> Iterator[str]:
    """A remark for each line that is on both sides, but not equally often."""
    wanted, came = Counter(rows), Counter[BlockRow](lines)
    for line in dict.fromkeys(odd):
        if wanted[line] and came[line]:
            yield f"{show(line)} came {counted(came[line], 'time')}, not {wanted[line]}"
