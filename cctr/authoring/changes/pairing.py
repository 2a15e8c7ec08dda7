"""Tell which item of one revision is which item of the other."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class Pairing(NamedTuple, Generic[Item]):
    pairs: list[tuple[Item, Item]]
    gone: list[Item]
    added: list[Item]


def pair_up(
    old: Iterable[Item], new: Iterable[Item], keys: Iterable[Callable[[Item], Hashable]]
) -> Pairing[Item]:
    """Each key in turn pairs what is left, in order. A key of None pairs with nothing."""
    pairs, gone, added = [], list(old), list(new)
    for key in keys:
        if not (gone and added):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, item in enumerate(gone):
            waiting[key(item)].append(index)
        waiting.pop(None, None)
        taken, unpaired = set(), []
        for item in added:
            if queue := waiting.get(key(item)):
                taken.add(index := queue.popleft())
                pairs.append((gone[index], item))
            else:
                unpaired.append(item)
        gone, added = [item for index, item in enumerate(gone) if index not in taken], unpaired
    return Pairing(pairs, gone, added)
