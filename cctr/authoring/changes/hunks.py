"""The stretches in which two sequences differ."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

# Aligning more items than this costs too much, and they are then one difference.
_MOST_ALIGNED = 2000


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    """The stretches of `old` that are replaced, each with the stretch of `new` that replaces it."""
    start, most = 0, min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    tail = 0
    while tail < most - start and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    first, second = old[start : len(old) - tail], new[start : len(new) - tail]
    edits: Sequence[tuple[str, int, int, int, int]] = [("", 0, len(first), 0, len(second))]
    if len(first) + len(second) <= _MOST_ALIGNED:
        edits = SequenceMatcher(None, first, second).get_opcodes()
    for tag, a, b, c, d in edits:
        if tag != "equal":
            yield slice(start + a, start + b), slice(start + c, start + d)


def differing_lines(old: str, new: str) -> Iterator[tuple[int, str, str]]:
    """Each stretch that differs: the lines above it in `new`, its old text and its new text."""
    first, second = old.split("\n"), new.split("\n")
    for was, now in hunks(first, second):
        yield min(now.start, len(second) - 1), "\n".join(first[was]), "\n".join(second[now])
