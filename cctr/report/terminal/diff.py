"""Colour a diff, and within a changed line the words that changed."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise

from rich.text import Text

from cctr.report.terminal.lines import plain

_STYLES = {"-": "red", "+": "green", " ": ""}
_CHANGED = "bold reverse"
_WORD = re.compile(r"\{\{[^{}]{1,80}\}\}|<<[^<>]{1,80}>>|\w+(?:\.[0-9]+)?|\s+|.")
# Comparing is quadratic at best, so it is done for this many words, between this many lines.
_MOST_WORDS = 60
_NEARBY_LINES = 4
# Lines that share less than this are different lines, and marking words would mark them all.
_LEAST_SHARED = 0.3

Stretches = list[tuple[int, int]]


def diff_lines(lines: list[str]) -> list[Text]:
    styled = [plain(line, _STYLES.get(line[:1], "dim")) for line in lines]
    # A remark that lines are left out may stand between the two sides of a change.
    proper = (line for line in styled if line.plain[:1] in _STYLES)
    runs = [(mark, list(run)) for mark, run in groupby(proper, lambda line: line.plain[0])]
    for (mark, removed), (next_mark, added) in pairwise(runs):
        if (mark, next_mark) == ("-", "+"):
            _mark_words(removed, added)
    return styled


def _mark_words(removed: list[Text], added: list[Text]) -> None:
    """Each removed line is paired with the added line near it that is most like it."""
    reach = 1 if len(removed) == len(added) else _NEARBY_LINES
    start = 0
    for index, old in enumerate(removed):
        start = index if reach == 1 else start
        options = [_compare(old.plain, new.plain) for new in added[start : start + reach]]
        best = max(options, key=lambda option: option[0], default=None)
        if best and best[0] >= _LEAST_SHARED:
            start += options.index(best) + 1
            for line, stretches in zip((old, added[start - 1]), best[1:], strict=True):
                for begin, end in stretches:
                    line.stylize(_CHANGED, begin, end)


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
    offsets = list(accumulate(map(len, words), initial=1))
    found: Stretches = []
    last = 0
    for begin, end in ranges:
        if begin < end:
            joins = found and "".join(words[last:begin]).isspace()
            found.append((found.pop()[0] if joins else offsets[begin], offsets[end]))
            last = end
    return found
