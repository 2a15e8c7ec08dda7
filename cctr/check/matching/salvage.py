"""Find what can still be captured from an output that does not match its block."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from cctr.check.context import Context
from cctr.check.expressions.bindings import resolve
from cctr.check.matching.alignment import align, block_lines
from cctr.check.matching.any_order import pair_lines, rows_of
from cctr.check.matching.block_diff import output_lines
from cctr.check.matching.matcher import match
from cctr.directives.families.comparing import UNORDERED
from cctr.model.document import Capture, Kind
from cctr.model.observation import Observation
from cctr.model.plan import Binding, Case

# Each line of the block is tried on each line of the output, up to this many times.
_MOST_TRIALS = 2000
_REST = Capture("", Kind.STRING)

Parts = Sequence[str | Capture]


def salvage(case: Case, observation: Observation, context: Context) -> dict[str, Binding]:
    """The captures of the lines that match, and of the beginnings that do."""
    expected = block_lines(case.block, context)
    lines = output_lines(observation.output, len(expected))
    captures: dict[str, Binding] = {}
    # What an unexpected refusal names, such as the thing that exists already, was not made here.
    if observation.is_refusal and match(expected[0].parts, lines[0]) is None:
        return captures
    if case.settings[UNORDERED]:
        rows = rows_of(resolve(case.block, context))
        captures, missing, surplus, taken = pair_lines(rows, lines)
        lacking = [row for row in map(rows.__getitem__, missing) if not isinstance(row, str)]
        return captures | _from_beginnings(
            lacking, [lines[number] for number in (*surplus, *taken)]
        )
    for old, new, found in align(expected, lines):
        if found is None:
            parts = [line.parts for line in expected[old.start : old.stop] if line.captures]
            found = _from_beginnings(parts, lines[new.start : new.stop])
        captures |= found
    return captures


def _from_beginnings(rows: Sequence[Parts], lines: list[str]) -> dict[str, Binding]:
    captures: dict[str, Binding] = {}
    for row in rows if len(rows) * len(lines) <= _MOST_TRIALS else ():
        for beginning in _beginnings(row):
            found = [hit for line in lines if (hit := match([*beginning, _REST], line))]
            if len(found) != 1:
                break
            captures |= {name: value for name, value in found[0].items() if name}
    return captures


def _beginnings(row: Parts) -> Iterator[Parts]:
    """Ever longer beginnings of a row, each ending one word after a placeholder.

    A row that opens with a placeholder has none, since that could take anything.
    """
    if not (isinstance(row[0], str) and row[0].strip()):
        return
    for index, (part, after) in enumerate(pairwise(row)):
        word = isinstance(after, str) and re.match(r"\s*(?:\w+|\S)", after)
        if isinstance(part, Capture) and word:
            yield [*row[: index + 1], word[0]]
