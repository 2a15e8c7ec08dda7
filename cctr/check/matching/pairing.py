"""Decide which line or array element answers to which of the expected ones."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

from cctr.check.context import Deadline
from cctr.check.expressions.values import identity
from cctr.model.document import Capture
from cctr.syntax.block import Hole, Pattern


class Pairing:
    """A maximum matching between groups of like wishes and numbered items.

    `candidates(group)` are the items that may suit a group, and `fits(group, item)` decides.
    `owners` has the group of each item that is taken.
    """

    def __init__(
        self,
        candidates: Callable[[int], Sequence[int]],
        fits: Callable[[int, int], bool],
        deadline: Deadline,
    ) -> None:
        self.owners: dict[int, int] = {}
        self._candidates = candidates
        self._fits = fits
        self._deadline = deadline
        self._free: dict[int, Iterator[int]] = {}

    def serve(self, wishes: Iterable[int]) -> None:
        """Find an item for each wish, given as its group. An earlier wish never loses its item."""
        waiting = [group for group in wishes if not self._take_free(group)]
        while waiting:
            # The searches of one round share what they have seen, so a round costs one pass.
            seen: set[int] = set()
            options: dict[int, Iterator[int]] = {}
            unserved = [group for group in waiting if not self._make_room(group, seen, options)]
            if len(unserved) == len(waiting):
                return
            waiting = unserved

    def _suits(self, group: int, item: int) -> bool:
        self._deadline.check()
        return self._fits(group, item)

    def _take_free(self, group: int) -> bool:
        """Give the group an item that nobody has. Each group looks at each item only once."""
        if group not in self._free:
            self._free[group] = iter(self._candidates(group))
        for item in self._free[group]:
            if item not in self.owners and self._suits(group, item):
                self.owners[item] = group
                return True
        return False

    def _make_room(self, first: int, seen: set[int], options: dict[int, Iterator[int]]) -> bool:
        """Take an item from a group that can take another, or one from a third, and so on."""
        path: list[int] = []
        while True:
            group = self.owners[path[-1]] if path else first
            if path and self._take_free(group):
                takers = [first, *(self.owners[item] for item in path)]
                self.owners.update(zip(path, takers, strict=False))
                return True
            if group not in options:
                options[group] = iter(self._candidates(group))
            for item in options[group]:
                is_new = item not in seen and self.owners.get(item, group) != group
                if is_new and self._suits(group, item):
                    seen.add(item)
                    path.append(item)
                    break
            else:
                if not path:
                    return False
                path.pop()


# The index of an expected element and of an actual one. One is None if it has no partner.
Pair = tuple[int | None, int | None]
# The number of differences between an expected value and an actual one.
Distance = Callable[[Any, Any], int]

# A partner is sought this far ahead, this many times. After that, elements are paired by place.
_AHEAD, _MOST_SEARCHES = 40, 25
_MOST_TRIALS = 10_000


def in_order(expected: list[Any], actual: list[Any], distance: Distance) -> list[Pair]:
    """The pairs that leave the fewest differences."""
    between = cache(lambda row, column: distance(expected[row], actual[column]))
    old, new = range(len(expected)), range(len(actual))
    ending: list[Pair] = []
    while old and new and not between(old[-1], new[-1]):
        ending.append((old[-1], new[-1]))
        old, new = old[:-1], new[:-1]
    pairs: list[Pair] = []
    searches = 0
    while old and new and searches < _MOST_SEARCHES:
        pair: Pair = old[0], new[0]
        if between(*pair):
            searches += 1
            pair = _cheapest(old[:_AHEAD], new[:_AHEAD], between)
        pairs.append(pair)
        old, new = old[pair[0] is not None :], new[pair[1] is not None :]
    return [*pairs, *zip_longest(old, new), *reversed(ending)]


def _cheapest(old: range, new: range, distance: Distance) -> Pair:
    """The first pair of the cheapest edit.

    An element without a partner costs 1. A changed one costs 1, and up to 2 if much has changed.
    """
    best: dict[tuple[int, int], tuple[float, Pair]] = {(old.stop, new.stop): (0, (None, None))}
    for row in range(old.stop, old.start - 1, -1):
        for column in range(new.stop, new.start - 1, -1):
            options: list[tuple[float, Pair]] = []
            if row in old and column in new:
                count = distance(row, column)
                cost = count and 2 - 1 / count
                options.append((best[row + 1, column + 1][0] + cost, (row, column)))
            if row in old:
                options.append((best[row + 1, column][0] + 1, (row, None)))
            if column in new:
                options.append((best[row, column + 1][0] + 1, (None, column)))
            if options:
                best[row, column] = min(options, key=lambda option: option[0])
    return best[old.start, new.start][1]


def in_any_order(
    expected: list[Any], actual: list[Any], distance: Distance, deadline: Deadline
) -> list[Pair]:
    """As many pairs that match as there can be, in the expected order, and then the surplus."""
    groups: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for row, item in enumerate(expected):
        groups[_shape(item)].append(row)
    members = list(groups.values())
    models = [expected[rows[0]] for rows in members]
    index = defaultdict(list)
    for column, item in enumerate(actual):
        for leaf in set(_leaves(item)):
            index[leaf].append(column)

    @cache
    def candidates(group: int) -> Sequence[int]:
        holders = (index.get(leaf, []) for leaf in _leaves(models[group]))
        return min(holders, key=len, default=range(len(actual)))

    pairing = Pairing(candidates, lambda n, at: not distance(models[n], actual[at]), deadline)
    pairing.serve(group for group, rows in enumerate(members) for _ in rows)
    partners = {members[group].popleft(): at for at, group in sorted(pairing.owners.items())}
    surplus = (column for column in range(len(actual)) if column not in pairing.owners)
    return [
        *((row, partners.get(row)) for row in range(len(expected))),
        *((None, column) for column in surplus),
    ]


def with_near_misses(
    pairs: list[Pair], expected: list[Any], actual: list[Any], distance: Distance
) -> list[Pair]:
    """The pairs, with each expected object that has no partner beside the likest spare one."""
    spare = [at for row, at in pairs if row is None and at is not None]
    lacking = [row for row, at in pairs if at is None and row is not None]
    partners: dict[int | None, int] = {}
    for row in lacking if len(spare) * len(lacking) <= _MOST_TRIALS else ():
        if isinstance(wanted := expected[row], dict):
            objects = (at for at in spare if isinstance(actual[at], dict))
            count, at = min(((distance(wanted, actual[at]), at) for at in objects), default=(0, 0))
            if 0 < count < len(wanted):
                partners[row] = at
                spare.remove(at)
    kept = ((row, partners.get(row, at)) for row, at in pairs if row is not None)
    return [*kept, *((None, at) for at in spare)]


def _shape(expected: Any) -> Hashable:
    """A key that expected values share if they differ only in the names of their captures."""
    if isinstance(expected, Hole | Pattern):
        parts = expected.block if isinstance(expected, Pattern) else expected
        return type(expected).__name__, *map(_part_shape, parts)
    if isinstance(expected, list):
        return list, *map(_shape, expected)
    if isinstance(expected, dict):
        return frozenset((_shape(key), _shape(item)) for key, item in expected.items())
    return identity(expected)


def _part_shape(part: Any) -> Hashable:
    if isinstance(part, Capture):
        return part.kind, part.optional, part.pattern
    return part if isinstance(part, str) else (part.source,)


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[Hashable]:
    """Each plain value with the keys that lead to it. An element that matches has them all."""
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*keys, key)) if isinstance(key, str) else ()
    elif not isinstance(value, Hole | Pattern):
        yield keys, identity(value)
