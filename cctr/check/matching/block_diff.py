"""Show how an output differs from its block. Lines that fit their placeholders are unchanged."""

import re
import unicodedata
from itertools import groupby

from cctr.check.context import Hide, window
from cctr.check.matching.alignment import AlignedLines, BlockLine, align
from cctr.check.matching.marks import Marker, shared
from cctr.model.observation import Cause
from cctr.model.result import Failure, Mark

_CONTEXT = 3
_RUN_LINES = 500
_TOTAL_LINES = 2000
_LINE_LENGTH = 1000
_COMPARED_LENGTH = 20_000
_LEAD_IN = 60
_SPARE_LINES = 2000


def output_lines(output: str, expected: int) -> list[str]:
    """The lines of an output. The middle of a huge one stays in one piece."""
    if not output:
        return []
    *head, rest = output.split("\n", expected + _SPARE_LINES)
    return head + rest.rsplit("\n", expected + _SPARE_LINES)


def difference(expected: list[BlockLine], output: str, hide: Hide) -> Failure:
    """The failure that shows an output against its block, as a diff."""
    stretches = align(expected, output_lines(output, len(expected)))
    old = [hide(line.text) for line in expected]
    new = output_lines(hide(output), len(expected))
    if all(stretch.captures is not None for stretch in stretches):
        stretches = [AlignedLines(range(len(old)), range(len(new)), None)]
    runs = [list(run) for _, run in groupby(stretches, lambda stretch: stretch.captures is None)]
    diff = _Diff(expected)
    for index, run in enumerate(runs):
        added = new[run[0].actual.start : run[-1].actual.stop]
        if len(diff.lines) > _TOTAL_LINES:
            diff.lines.append("@… further differences are not shown")
            break
        if run[0].captures is None:
            diff.change(old[run[0].expected.start : run[-1].expected.stop], added)
        else:
            diff.keep(added, index > 0, index < len(runs) - 1)
    return diff.failure()


def unmatched(missing: list[BlockLine], extra: list[str], hide: Hide) -> Failure:
    """The lines of a block and of an output that found no partner, where order does not count.

    `extra` is hidden already, since a secret of several lines is found only in the whole output.
    """
    diff = _Diff(missing)
    diff.change([hide(line.text) for line in missing], extra)
    return diff.failure()


class _Diff:
    """The lines of a diff so far, and the places that are marked in them."""

    def __init__(self, expected: list[BlockLine]) -> None:
        self.lines: list[str] = []
        self._marks: list[Mark] = []
        self._marker = Marker({part.source: part for line in expected for part in line.captures})

    def failure(self) -> Failure:
        return Failure(Cause.TEXT, diff=tuple(self.lines), marks=tuple(sorted(self._marks)))

    def keep(self, lines: list[str], after_change: bool, before_change: bool) -> None:
        head = lines[: _CONTEXT * after_change]
        tail = lines[len(head) :][-_CONTEXT:] if before_change else []
        self.lines += (f" {_cut(line)}" for line in head)
        self.lines += ["@..."] if head and tail and len(head) + len(tail) < len(lines) else []
        self.lines += (f" {_cut(line)}" for line in tail)

    def change(self, removed: list[str], added: list[str]) -> None:
        removed = [piece for line in removed for piece in line.split("\n")]
        old, new = _comparable(removed, added), _comparable(added, removed)
        in_old, in_new = {}, {}
        for row, column, changes in self._marker.pairs(old, new):
            in_old[row] = [change.old for change in changes]
            in_new[column] = [change.new for change in changes]
        self._side("-", old, new, in_old, removed[_RUN_LINES:])
        self._side("+", new, old, in_new, added[_RUN_LINES:])

    def _side(
        self,
        sign: str,
        lines: list[str],
        others: list[str],
        marked: dict[int, list[tuple[int, int]]],
        rest: list[str],
    ) -> None:
        for index, line in enumerate(lines):
            stretches = marked.get(index, [])
            at = stretches[0][0] if stretches else _parting(line, others, index)
            start = max(0, at - _LEAD_IN) if len(line) > _LINE_LENGTH else 0
            shift, stop = start - (start > 0), start + _LINE_LENGTH
            self._marks += (
                Mark(len(self.lines), a - shift, min(b, stop) - shift)
                for a, b in stretches
                if a < stop
            )
            self.lines.append(sign + window(line, start, _LINE_LENGTH))
        if rest:
            self.lines.append(f"@… {sum(line.count(chr(10)) + 1 for line in rest):,} more lines")


def _comparable(lines: list[str], others: list[str]) -> list[str]:
    """The lines that are shown, with what tells one from a lookalike made visible."""
    lookalikes = {
        _appearance(other): other for other in others[:_RUN_LINES] if len(other) < 100_000
    }
    shown = []
    for index, line in enumerate(lines[:_RUN_LINES]):
        at = _parting(line, others, index) if len(line) > _COMPARED_LENGTH else 0
        is_alike = len(line) < 100_000 and lookalikes.get(_appearance(line), line) != line
        line = _cut(line, at - _LEAD_IN, _COMPARED_LENGTH)
        shown.append(_visible(line) if is_alike else line)
    return shown


def _parting(line: str, others: list[str], index: int) -> int:
    """Where a line first differs from the one at its place on the other side."""
    return shared(line, others[index]) if index < len(others) else 0


def _appearance(line: str) -> str:
    letters = unicodedata.normalize("NFKC", line)
    return "".join(c for c in letters if c.isprintable() and not c.isspace())


def _visible(line: str) -> str:
    line = re.sub(r"^ +| +$|  +", lambda spaces: "·" * len(spaces[0]), line).replace("\t", "→")
    return "".join(
        c if c.isprintable() and not unicodedata.combining(c) else f"<U+{ord(c):04X}>" for c in line
    )


def _cut(line: str, start: int = 0, length: int = _LINE_LENGTH) -> str:
    return f"… {line.count(chr(10)) + 1:,} lines …" if "\n" in line else window(line, start, length)
