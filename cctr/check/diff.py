"""Show how an output differs from its block. Lines that fit their placeholders are unchanged."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from cctr.check.align import Line, Stretch, align
from cctr.check.context import Hide

_CONTEXT = 3
_RUN_LINES = 500
_TOTAL_LINES = 2000
_LINE_LENGTH = 1000
_SPARE_LINES = 2000


def output_lines(output: str, expected: int) -> list[str]:
    """The middle of a huge output stays in one piece, as if it were one line."""
    if not output:
        return []
    *head, rest = output.split("\n", expected + _SPARE_LINES)
    return head + rest.rsplit("\n", expected + _SPARE_LINES)


def diff(expected: list[Line], output: str, hide: Hide) -> tuple[str, ...]:
    stretches = align(expected, output_lines(output, len(expected)))
    old = [hide(line.text) for line in expected]
    new = output_lines(hide(output), len(expected))
    if all(stretch.captures is not None for stretch in stretches):
        stretches = [Stretch(range(len(old)), range(len(new)), None)]
    runs = [list(run) for _, run in groupby(stretches, lambda stretch: stretch.captures is None)]
    lines: list[str] = []
    for index, run in enumerate(runs):
        added = new[run[0].actual.start : run[-1].actual.stop]
        if len(lines) > _TOTAL_LINES:
            lines.append("@… further differences are not shown")
            break
        if run[0].captures is None:
            removed = old[run[0].expected.start : run[-1].expected.stop]
            removed = [piece for line in removed for piece in line.split("\n")]
            lines += (*_changed("-", removed, added), *_changed("+", added, removed))
        else:
            lines += _unchanged(added, index > 0, index < len(runs) - 1)
    return tuple(lines)


def _unchanged(lines: list[str], after_change: bool, before_change: bool) -> list[str]:
    head = lines[: _CONTEXT * after_change]
    tail = lines[len(head) :][-_CONTEXT:] if before_change else []
    gap = ["@..."] if head and tail and len(head) + len(tail) < len(lines) else []
    return [*(f" {_cut(line)}" for line in head), *gap, *(f" {_cut(line)}" for line in tail)]


def _changed(mark: str, lines: list[str], others: list[str]) -> Iterator[str]:
    lookalikes = {
        _appearance(other): other for other in others[:_RUN_LINES] if len(other) < 100_000
    }
    for index, line in enumerate(lines[:_RUN_LINES]):
        other = others[index] if index < len(others) else ""
        if len(line) < 100_000 and lookalikes.get(_appearance(line), line) != line:
            line, other = _visible(line), _visible(other)
        yield mark + _cut(line, other)
    if rest := lines[_RUN_LINES:]:
        yield f"@… {sum(line.count(chr(10)) + 1 for line in rest):,} more lines"


def _appearance(line: str) -> str:
    letters = unicodedata.normalize("NFKC", line)
    return "".join(c for c in letters if c.isprintable() and not c.isspace())


def _visible(line: str) -> str:
    line = re.sub(r"^ +| +$|  +", lambda spaces: "·" * len(spaces[0]), line).replace("\t", "→")
    return "".join(
        c if c.isprintable() and not unicodedata.combining(c) else f"<U+{ord(c):04X}>" for c in line
    )


def _cut(line: str, other: str = "") -> str:
    """A long line, around the first place where it differs from the other."""
    if "\n" in line:
        return f"… {line.count(chr(10)) + 1:,} lines …"
    if len(line) <= _LINE_LENGTH:
        return line
    pairs = enumerate(zip(line, other, strict=False))
    start = max(0, next((n for n, (a, b) in pairs if a != b), min(len(line), len(other))) - 60)
    end = start + _LINE_LENGTH
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
