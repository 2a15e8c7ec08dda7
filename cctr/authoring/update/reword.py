"""Find the placeholders of a line again in a line of output whose other text has changed.

The two are compared word by word, for the cheapest edit. If it is cheaper to give a placeholder
up than to keep it, or there are two places for it, it no longer matches.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from cctr.check.context import Deadline, Hide
from cctr.check.matching.matcher import match
from cctr.model.document import Capture, Kind

_TOKEN = re.compile(r"[0-9]+(?:\.[0-9]+)*|[^\W0-9]+|\s+|.")
_ANY_TEXT = (Kind.UNTYPED, Kind.STRING, Kind.LINE)
_MARK_COST, _WORD_COST, _LOSS_COST = 2, 4, 5
_LOST = (-1, -1)


class Slot(NamedTuple):
    """A placeholder as it is written, and its capture or the text that it stands for."""

    source: str
    meaning: Capture | str


class Reworded(NamedTuple):
    """The line of output in pieces, with slots in their places. A lower `cost` is a closer fit."""

    cost: int
    parts: list[str | Slot]


# Where each slot so far starts and ends, in tokens.
_Places = tuple[tuple[int, int], ...]


def reword(old: Sequence[str | Slot], line: str, deadline: Deadline, hide: Hide) -> Reworded | None:
    slots = [part for part in old if isinstance(part, Slot)]
    edit = _Edit(old, line, deadline)
    cost, ways = edit.cheapest()
    if len(ways) != 1 or _LOST in ways[0]:
        return None
    parts: list[str | Slot] = []
    values, position = [], 0
    for slot, (first, last) in zip(slots, ways[0], strict=True):
        start, end = edit.offsets[first], edit.offsets[last]
        parts += line[position:start], slot
        values.append(line[start:end])
        position = end
    parts.append(line[position:])
    hidden = hide(line)
    # A slot that took part of a secret would leave the rest as text that nothing hides.
    if any(isinstance(part, str) and part not in hidden for part in parts):
        return None
    is_sure = _is_related(old, parts) or all(map(_speaks_for_itself, slots, values))
    return Reworded(cost, parts) if is_sure else None


def _is_related(old: Sequence[str | Slot], new: Sequence[str | Slot]) -> bool:
    """Whether the texts share a word or two marks, and so seem to be the same line."""
    one, other = (
        {token for part in parts if isinstance(part, str) for token in _TOKEN.findall(part.lower())}
        for parts in (old, new)
    )
    shared = [token for token in one & other if not token.isspace()]
    return len(shared) > 1 or any(map(str.isalpha, shared))


def may_be_a_message(capture: Capture, value: str) -> bool:
    """Any error message has a word for a wide placeholder to take."""
    is_wide = capture.kind in (*_ANY_TEXT, Kind.WORD)
    return is_wide and not (len(value.split()) == 1 and any(map(str.isdigit, value)))


def _speaks_for_itself(slot: Slot, value: str) -> bool:
    return isinstance(slot.meaning, str) or not may_be_a_message(slot.meaning, value)


def _nearest(tokens: Iterable[str | Slot]) -> str | Slot:
    return next((token for token in tokens if isinstance(token, Slot) or token.strip()), "")


def _cost(token: str) -> int:
    return _WORD_COST if token[0].isalnum() else _MARK_COST


class _Edit:
    def __init__(self, old: Sequence[str | Slot], line: str, deadline: Deadline) -> None:
        self.old: list[str | Slot] = []
        for part in old:
            self.old += _TOKEN.findall(part) if isinstance(part, str) else [part]
        self.line = line
        self.new: list[str] = _TOKEN.findall(line)
        self.offsets = list(accumulate(map(len, self.new), initial=0))
        self.deadline = deadline

    def cheapest(self) -> tuple[int, list[_Places]]:
        """Dijkstra's search, which keeps a second way to each state if that costs no more."""
        costs: dict[tuple[int, int], int] = {}
        ways: defaultdict[tuple[int, int], list[_Places]] = defaultdict(list)
        goal = len(self.old), len(self.new)
        queue: list[tuple[int, int, int, _Places]] = [(0, 0, 0, ())]
        while queue and queue[0][0] <= costs.get(goal, queue[0][0]):
            if self.deadline.has_passed():
                return 0, []
            cost, row, column, places = heapq.heappop(queue)
            known = ways[row, column]
            if costs.setdefault((row, column), cost) < cost or places in known or known[1:]:
                continue
            known.append(places)
            for price, down, right, place in self.steps(row, column):
                heapq.heappush(queue, (cost + price, down, right, places + place))
        return costs[goal], ways[goal]

    def steps(self, row: int, column: int) -> Iterator[tuple[int, int, int, _Places]]:
        token = self.new[column] if column < len(self.new) else ""
        ends = range(column + 1, len(self.new) + 1)
        word_end = next((end - 1 for end in ends if self.new[end - 1].isspace()), len(self.new))
        if token:
            yield _cost(token), row, column + 1, ()
        if word_end > column and (not column or self.new[column - 1].isspace()):
            # A new path or address is one word, however many marks it has.
            yield _WORD_COST, row, word_end, ()
        if row == len(self.old):
            return
        if isinstance(part := self.old[row], str):
            yield _cost(part), row + 1, column, ()
            if token:
                yield (token != part) * max(_cost(part), _cost(token)), row + 1, column + 1, ()
            return
        yield _LOSS_COST, row + 1, word_end, (_LOST,)
        for end in ends:
            text = self.line[self.offsets[column] : self.offsets[end]]
            if self.fits(part, text) and not self.overreaches(part, row, column, end):
                splits = self.touches(column - 1, row - 1) + self.touches(end, row + 1)
                yield splits * _MARK_COST, row + 1, end, ((column, end),)

    def overreaches(self, slot: Slot, row: int, column: int, end: int) -> bool:
        """Whether a slot that takes any text would take some that was literal, or may be new.

        It gets several words only between the very neighbours that it had.
        """
        if not (isinstance(slot.meaning, Capture) and slot.meaning.kind in _ANY_TEXT):
            return False
        taken = self.new[column:end]
        has_words = any(map(str.isspace, taken))
        sides = (
            (_nearest(reversed(self.old[:row])), _nearest(reversed(self.new[:column]))),
            (_nearest(self.old[row + 1 :]), _nearest(self.new[end:])),
        )
        return any(
            has_words and old.isalnum() and old in taken
            if old == new
            else has_words or old in taken
            for old, new in sides
            if isinstance(old, str)
        )

    def touches(self, column: int, neighbour: int) -> bool:
        """Whether a slot would touch a letter or digit here, and did not before."""
        new = self.new[column] if 0 <= column < len(self.new) else ""
        old = self.old[neighbour] if 0 <= neighbour < len(self.old) else ""
        return new[:1].isalnum() and isinstance(old, str) and not old[:1].isalnum()

    def fits(self, slot: Slot, text: str) -> bool:
        if isinstance(slot.meaning, str):
            return text == slot.meaning
        if slot.meaning.kind in _ANY_TEXT:
            return text == text.strip()
        return match([slot.meaning._replace(optional=False)], text) is not None
