"""Find the places that differ within the changed lines of a diff."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

_WORD = re.compile(r"\{\{[^{}]{1,80}\}\}|<<[^<>]{1,80}>>|\w+(?:\.[0-9]+)?|\s+|.")
# Comparing is quadratic at best, so it is done for this many words, between this many lines.
_MOST_WORDS = 60
_NEARBY_LINES = 4
# Lines that share less than this are different lines, and marking words would mark them all.
_LEAST_SHARED = 0.3

Stretches = list[tuple[int, int]]


def marks(diff: Sequence[str]) -> dict[int, Stretches]:
    """By the number of a line, the stretches of it that its partner lacks."""
    # A remark that lines are left out may stand between the two sides of a change.
    proper = (number for number, line in enumerate(diff) if line[:1] != "@")
    runs = [(sign, list(run)) for sign, run in groupby(proper, lambda number: diff[number][:1])]
    found: dict[int, Stretches] = {}
    for (sign, removed), (next_sign, added) in pairwise(runs):
        if (sign, next_sign) == ("-", "+"):
            found |= _paired(diff, removed, added)
    return found


def _paired(diff: Sequence[str], removed: list[int], added: list[int]) -> dict[int, Stretches]:
    """Each removed line is paired with the added line near it that is most like it."""
    reach = 1 if len(removed) == len(added) else _NEARBY_LINES
    found, start = {}, 0
    for index, old in enumerate(removed):
        start = index if reach == 1 else start
        options = [_compare(diff[old], diff[new]) for new in added[start : start + reach]]
        best = max(options, key=lambda option: option[0], default=None)
        if best and best[0] >= _LEAST_SHARED:
            start += options.index(best) + 1
            _, found[old], found[added[start - 1]] = best
    return found


def _compare(old_line: str, new_line: str) -> tuple[float, Stretches, Stretches]:
    """How much of the two lines is shared, and where in each the rest is."""
    old, new = _WORD.findall(old_line, 1), _WORD.findall(new_line, 1)
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    changes = [(0, len(middles[0]), 0, len(middles[1]))]
    if 1 < max(map(len, middles)) <= _MOST_WORDS:
        steps = SequenceMatcher(None, *middles, autojunk=False).get_opcodes()
        changes = [step[1:] for step in steps if step[0] != "equal"]
    in_old = _stretches(old, [(head + a, head + b) for a, b, _, _ in changes])
    in_new = _stretches(new, [(head + a, head + b) for _, _, a, b in changes])
    changed = sum(end - begin for begin, end in (*in_old, *in_new))
    return 1 - changed / max(len(old_line) + len(new_line) - 2, 1), in_old, in_new


def _common(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))


def _stretches(words: list[str], ranges: Stretches) -> Stretches:
    """From words to characters. A space between two changes is part of one change."""
    offsets = list(accumulate(map(len, words), initial=0))
    found: Stretches = []
    last = 0
    for begin, end in ranges:
        if begin < end:
            joins = found and "".join(words[last:begin]).isspace()
            found.append((found.pop()[0] if joins else offsets[begin], offsets[end]))
            last = end
    return found
