"""Where two sequences agree, and where they differ."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

# Aligning more items than this costs too much, and the rest is then one difference.
_MOST_ALIGNED = 600


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """The stretches that are equal, each as its start in `old`, in `new`, and its length.

    The first and the last lie at the two ends, and may be empty.
    """
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    first, second = (side[head : len(side) - tail][:_MOST_ALIGNED] for side in (old, new))
    blocks = SequenceMatcher(None, first, second).get_matching_blocks()[:-1]
    middle = [(head + a, head + b, size) for a, b, size in blocks]
    return [(0, 0, head), *middle, (len(old) - tail, len(new) - tail, tail)]


def hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    """The stretches of `old` that are replaced, each with the stretch of `new` that replaces it."""
    was = now = 0
    for a, b, size in equal_runs(old, new):
        if (a, b) != (was, now):
            yield slice(was, a), slice(now, b)
        was, now = a + size, b + size
