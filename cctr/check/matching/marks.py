"""Find the places that differ within the changed lines of a diff."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, compress, count, product
from operator import ne
from typing import NamedTuple

from cctr.check.context import window
from cctr.check.matching.matcher import match
from cctr.model.document import Capture
from cctr.model.observation import Refused

_NEARBY_LINES = 4
# Lines that share less than this are different lines, and marking words would mark them all.
_LEAST_SHARED = 0.3
# So many equal words in a row are no chance likeness inside the value of a placeholder.
_ANCHOR_WORDS = 4
_LONG_WORD = 10
# Comparing is quadratic, so one diff gets this many steps, and then its lines stay unmarked.
_STEPS = 400_000
_STEPS_OF_A_MATCH = 20

Stretch = tuple[int, int]


class ChangedStretch(NamedTuple):
    """A stretch of the expected line, and what stands for it in the output. One may be empty."""

    old: Stretch
    new: Stretch


def shared(old: Sequence[str], new: Sequence[str]) -> int:
    """How many characters, or words, are the same at the start."""
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def contrast(expected: str, actual: str, reach: int = 30) -> tuple[str, str]:
    """Two texts, each cut around the first place where they differ."""
    at = shared(expected, actual)
    return window(expected, at - reach, 2 * reach), window(actual, at - reach, 2 * reach)


class Marker:
    """Finds the changed words in a diff. `placeholders` are those of its block, by their source."""

    def __init__(self, placeholders: Mapping[str, Capture]) -> None:
        self._placeholders = placeholders
        self._steps = _STEPS

    def pairs(
        self, removed: Sequence[str], added: Sequence[str]
    ) -> Iterator[tuple[int, int, list[ChangedStretch]]]:
        """Each removed line that is like an added line near it, that line, and their changes."""
        reach = 1 if len(removed) == len(added) else _NEARBY_LINES
        start = 0
        for row, old in enumerate(removed):
            start = row if reach == 1 else start
            options = [self._compare(old, new) for new in added[start : start + reach]]
            best = max(options, key=lambda option: option[0], default=None)
            if best and best[0] >= _LEAST_SHARED:
                start += options.index(best) + 1
                yield row, start - 1, best[1]

    def _compare(self, old_line: str, new_line: str) -> tuple[float, list[ChangedStretch]]:
        """How much of the two lines is shared, and where the rest is."""
        if not self._affords((len(old_line) + len(new_line) + len(self._placeholders)) // 10):
            return 0, []
        old, new = self._words(old_line, new_line)
        old_at, new_at = (list(accumulate(map(len, words), initial=0)) for words in (old, new))
        changes: list[ChangedStretch] = []
        for rows, columns in self._differing(old, new):
            a, b, c, d = (*(old_at[n] for n in rows), *(new_at[n] for n in columns))
            # A space between two changes is part of one change.
            if changes and old_line[changes[-1].old[1] : a].isspace():
                (a, _), (c, _) = changes.pop()
            changes.append(ChangedStretch((a, b), (c, d)))
        changes = [_narrowed(change, old_line, new_line) for change in changes]
        changed = sum(end - start for change in changes for start, end in change)
        return 1 - changed / max(len(old_line) + len(new_line), 1), changes

    def _words(self, old: str, new: str) -> tuple[list[str], list[str]]:
        """Both lines cut into words. A placeholder is one, and so is the `ms` of `<<n>>ms`."""
        sources = [re.escape(source) for source in self._placeholders if source in old]
        touching = [text for s in sources for text in re.findall(rf"\w{{1,20}}(?={s})", old)]
        touching += [text for s in sources for text in re.findall(rf"{s}(\w{{1,20}})", old)]
        letter = rf"(?:(?!{'|'.join(touching)})\w)" if touching else r"\w"
        words = re.compile("|".join([*sources, *touching, rf"{letter}+(?:\.[0-9]+\b)?|\s+|."]))
        return words.findall(old), words.findall(new)

    def _differing(self, old: list[str], new: list[str]) -> Iterator[ChangedStretch]:
        """The changes, counted in words."""
        head = shared(old, new)
        tail = shared(old[head:][::-1], new[head:][::-1])
        middles = old[head : len(old) - tail], new[head : len(new) - tail]
        blocks = []
        if self._affords(len(middles[0]) * len(middles[1]) // 10):
            blocks = SequenceMatcher(None, *middles, autojunk=False).get_matching_blocks()
        anchors = [(head + a, head + b, size) for a, b, size in blocks if size >= _ANCHOR_WORDS]
        row = column = head
        for a, b, size in (*anchors, (len(old) - tail, len(new) - tail, 0)):
            for i, j, i_end, j_end in self._kept(old[row:a], new[column:b], row, column):
                if (i, j) != (row, column):
                    yield ChangedStretch((row, i), (column, j))
                row, column = i_end, j_end
            if (a, b) != (row, column):
                yield ChangedStretch((row, a), (column, b))
            row, column = a + size, b + size

    def _affords(self, steps: int) -> bool:
        """Spend these steps if there are enough left.

        A refusal costs some too, so that a diff of many long lines comes to an end.
        """
        is_affordable = steps <= self._steps
        self._steps -= steps if is_affordable else _STEPS // 100
        return is_affordable

    def _kept(
        self, old: list[str], new: list[str], row: int, column: int
    ) -> Iterator[tuple[int, int, int, int]]:
        """The starts and ends of the words that agree, chosen so that most text does."""
        captures = [self._placeholders.get(word) for word in old]
        matches = sum(map(bool, captures)) * len(new) ** 2 // 2
        if not self._affords(len(old) * len(new) + matches * _STEPS_OF_A_MATCH):
            if any(captures):
                # It is better to mark nothing than a placeholder that may have matched.
                yield row, column, row + len(old), column + len(new)
            return
        # For each place, the most that can agree from there on, and the next step to that.
        best: dict[Stretch, tuple[float, bool, int, int]] = {}
        for i, j in product(range(len(old), -1, -1), range(len(new), -1, -1)):
            options = [(best[to][0], False, *to) for to in ((i + 1, j), (i, j + 1)) if to in best]
            if i < len(old) and (capture := captures[i]):
                ends = (k for k in range(j, len(new) + 1) if self._fits(capture, new[j:k]))
                options += ((best[i + 1, k][0] + 1 + (k - j) / 1000, True, i + 1, k) for k in ends)
            elif i < len(old) and new[j : j + 1] == [old[i]]:
                options.append((best[i + 1, j + 1][0] + len(old[i]), True, i + 1, j + 1))
            best[i, j] = max(options, default=(0, False, i, j))
        i = j = 0
        while (i, j) != (len(old), len(new)):
            _, agrees, next_i, next_j = best[i, j]
            if agrees:
                yield row + i, column + j, row + next_i, column + next_j
            i, j = next_i, next_j

    def _fits(self, capture: Capture, words: list[str]) -> bool:
        try:
            return self._steps >= 0 and match([capture], "".join(words)) is not None
        except Refused:
            self._steps = -1
            return False


def _narrowed(change: ChangedStretch, old_line: str, new_line: str) -> ChangedStretch:
    """The change cut down to the letters that differ, if it is in a long word such as a hash."""
    (a, b), (c, d) = change
    old, new = old_line[a:b], new_line[c:d]
    head = shared(old, new)
    tail = shared(old[head:][::-1], new[head:][::-1])
    if min(len(old), len(new)) < _LONG_WORD or 3 * (head + tail) < min(len(old), len(new)):
        return change
    return ChangedStretch((a + head, b - tail), (c + head, d - tail))
