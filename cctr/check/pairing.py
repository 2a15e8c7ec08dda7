"""Pair things that are wanted with things that came, so that as many as possible find a partner."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from cctr.check.context import Deadline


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
        """Each wish is the number of its group. No wish that was served before loses its item."""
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
        """An item never becomes free again, so each group looks at each only once."""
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
