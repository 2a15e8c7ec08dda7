"""The lines of a diff, with the part that changed marked in each pair."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

_WORDS = re.compile(r"\w+|\W")


class Line(NamedTuple):
    mark: str
    before: str
    changed: str = ""
    after: str = ""


def marked(diff: tuple[str, ...]) -> Iterator[Line]:
    runs = [(mark, [line[1:] for line in run]) for mark, run in groupby(diff, lambda s: s[:1])]
    partners: dict[int, list[str]] = {}
    for index, ((mark, old), (next_mark, new)) in enumerate(pairwise(runs)):
        if (mark, next_mark) == ("-", "+") and len(old) == len(new):
            partners[index], partners[index + 1] = new, old
    for index, (mark, lines) in enumerate(runs):
        if index in partners:
            yield from (_against(mark, *pair) for pair in zip(lines, partners[index], strict=True))
        else:
            yield from (Line(mark, line) for line in lines)


def is_in_diff(output: str, diff: tuple[str, ...]) -> bool:
    """Whether the diff shows the whole output, so that there is no call to repeat it."""
    return output == "\n".join(line[1:] for line in diff if line.startswith((" ", "+")))


def _against(mark: str, line: str, other: str) -> Line:
    words, others = _WORDS.findall(line), _WORDS.findall(other)
    start = _shared(words, others)
    end = len(words) - _shared(words[start:][::-1], others[start:][::-1])
    if (start, end) == (0, len(words)):
        return Line(mark, line)
    return Line(mark, "".join(words[:start]), "".join(words[start:end]), "".join(words[end:]))


def _shared(words: list[str], others: list[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(words, others, strict=False)) if a != b)
    return next(differing, min(len(words), len(others)))
