"""Pair the lines of an expected block with the lines of an output that does not match it."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

from cctr.check.context import Context, Deadline
from cctr.check.expressions.bindings import literal
from cctr.check.matching.matcher import match, may_take_no_line
from cctr.model.document import Block, Capture, Kind
from cctr.model.observation import Refused
from cctr.model.plan import Binding
from cctr.model.sequences import equal_runs

# Past these, the rest is one change: a huge mismatch must not take minutes to explain.
_ANCHOR_LINES = 600
_SECONDS = 2.0
_NEAREST_LINES, _NEAREST_LENGTH = 1000, 200


class BlockLine(NamedTuple):
    """A line of the block. `text` has the values of its references, and `source` does not."""

    source: str
    text: str
    parts: tuple[str | Capture, ...]
    captures: tuple[Capture, ...]


class AlignedLines(NamedTuple):
    """Lines of the block and lines of the output. `captures` is None if they differ."""

    expected: range
    actual: range
    captures: dict[str, Binding] | None


def block_lines(block: Block, context: Context) -> list[BlockLine]:
    rows: list[list[tuple[str, str | Capture]]] = [[]]
    for part in block:
        if isinstance(part, str):
            first, *others = part.split("\n")
            rows[-1].append((first, first))
            rows += ([(other, other)] for other in others)
        else:
            rows[-1].append(
                (part.source, part if isinstance(part, Capture) else literal(part, context))
            )
    return [
        BlockLine(
            "".join(source for source, _ in row),
            "".join(part if isinstance(part, str) else source for source, part in row),
            tuple(part for _, part in row),
            tuple(part for _, part in row if isinstance(part, Capture)),
        )
        for row in rows
    ]


def align(expected: list[BlockLine], actual: list[str]) -> list[AlignedLines]:
    """Cut the block and the output into stretches that match and stretches that differ."""
    stretches = _Alignment(expected, actual).whole()
    return [stretch for stretch in stretches if stretch.expected or stretch.actual]


def nearest(text: str, lines: list[str]) -> int | None:
    """The number of the line that may be this text with a change."""
    short = [line[:_NEAREST_LENGTH] for line in lines[:_NEAREST_LINES]]
    found = get_close_matches(text[:_NEAREST_LENGTH], short, n=1)
    return short.index(found[0]) if found else None


def _is_pattern(line: BlockLine) -> bool:
    return bool(line.captures) or "\n" in line.text


def _is_lone(line: BlockLine) -> bool:
    """Whether the line has nothing but placeholders and spaces."""
    return not any(isinstance(part, str) and part.strip() for part in line.parts)


def takes_lines(line: BlockLine) -> bool:
    return any(capture.kind is Kind.LINES for capture in line.captures)


class _Alignment:
    def __init__(self, expected: list[BlockLine], actual: list[str]) -> None:
        self.expected = expected
        self.actual = actual
        self.deadline = Deadline(_SECONDS)

    def whole(self) -> Iterator[AlignedLines]:
        """Pair the equal lines of plain text first, and then the placeholders between them."""
        keys = [
            index if _is_pattern(line) else line.text for index, line in enumerate(self.expected)
        ]
        row = column = 0
        for a, b, size in equal_runs(keys, self.actual):
            yield from self.gap(range(row, a), range(column, b))
            row, column = a + size, b + size
            yield AlignedLines(range(a, row), range(b, column), {})

    def fit(self, rows: range, columns: range) -> dict[str, Binding] | None:
        """The captures, if these lines of the block match these lines of the output."""
        lines = self.expected[rows.start : rows.stop]
        if not columns and not all(
            len(line.captures) == 1 and may_take_no_line(line.captures[0]) for line in lines
        ):
            return None
        parts = [part for line in lines for part in ("\n", *line.parts)][1:]
        return self.matched(parts, "\n".join(self.actual[columns.start : columns.stop]))

    def matched(self, parts: list[str | Capture], text: str) -> dict[str, Binding] | None:
        try:
            return None if self.deadline.has_passed() else match(parts, text)
        except Refused:
            return None

    def gap(self, rows: range, columns: range, lone: bool = False) -> Iterator[AlignedLines]:
        """Pair the lines between two equal ones.

        Lines with text of their own choose first, since a lone placeholder fits anywhere.
        """
        patterns = [row for row in rows if _is_pattern(self.expected[row])]
        if patterns and (captures := self.fit(rows, columns)) is not None:
            yield AlignedLines(rows, columns, captures)
            return

        def between(rows: range, columns: range) -> Iterable[AlignedLines]:
            return (
                [AlignedLines(rows, columns, None)] if lone else self.gap(rows, columns, lone=True)
            )

        row, column = rows.start, columns.start
        for pattern in (row for row in patterns if _is_lone(self.expected[row]) == lone):
            likely, rest = column + pattern - row, range(column, columns.stop)
            if takes_lines(self.expected[pattern]):
                found: AlignedLines | None = self.soak(range(pattern, rows.stop), rest, likely)
            else:
                found = self.find(pattern, rest, likely)
            if found:
                yield from between(range(row, pattern), range(column, found.actual.start))
                yield found
                row, column = pattern + 1, found.actual.stop
        yield from between(range(row, rows.stop), range(column, columns.stop))

    def soak(self, rows: range, columns: range, likely: int) -> AlignedLines:
        """The lines for a `lines` placeholder: all but one for each other row of the gap."""
        start = min(likely, columns.stop)
        below = list(takewhile(lambda row: not takes_lines(self.expected[row]), rows[1:]))
        stop = max(start, columns.stop - len(below))
        if len(below) < len(rows) - 1:
            # Between two such placeholders, only its likeness tells which line has changed.
            lines = self.actual[start : columns.stop]
            near = nearest(self.expected[rows[1]].text, lines) if below else None
            stop = columns.stop if near is None else start + near
        taken = range(start, stop)
        return AlignedLines(rows[:1], taken, self.fit(rows[:1], taken) or {})

    def find(self, row: int, columns: range, likely: int) -> AlignedLines | None:
        """Where one line of the block matches: on one line if it can, else on several, or none."""
        rows = range(row, row + 1)
        if self.deadline.has_passed():
            return None
        for column in (likely, *columns[:_ANCHOR_LINES]):
            one = range(column, column + 1)
            if column in columns and (captures := self.fit(rows, one)) is not None:
                return AlignedLines(rows, one, captures)
        around = [Capture(name, Kind.STRING) for name in ("<", ">")]
        parts = [around[0], "\n", *self.expected[row].parts, "\n", around[1]]
        text = "\n".join(["", *self.actual[columns.start : columns.stop], ""])
        if (captures := self.fit(rows, columns[:0])) is not None:
            return AlignedLines(rows, columns[:0], captures)
        # A line of the output that stands for many would throw the count off.
        if text.count("\n") == len(columns) + 1 and (captures := self.matched(parts, text)):
            before, after = (str(captures.pop(name).text).count("\n") for name in ("<", ">"))
            return AlignedLines(rows, range(columns.start + before, columns.stop - after), captures)
        return None
