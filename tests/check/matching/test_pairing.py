"""The matching is a largest one, compared with a search through every possibility."""

import random

from cctr.check.context import Deadline
from cctr.check.matching.pairing import Pairing


def most(wishes, suited, taken=frozenset()):
    if not wishes:
        return 0
    served = (1 + most(wishes[1:], suited, taken | {item}) for item in suited[wishes[0]] - taken)
    return max([most(wishes[1:], suited, taken), *served])


def paired(suited, items, *rounds):
    calls = []

    def fits(group, item):
        calls.append(item)
        return item in suited[group]

    pairing = Pairing(lambda _: range(items), fits, Deadline())
    for wishes in rounds:
        pairing.serve(wishes)
    return pairing.owners, len(calls)


def test_as_many_as_possible_are_served_and_the_earlier_wishes_first():
    chance = random.Random(1)
    for _ in range(400):
        suited = [{item for item in range(6) if chance.random() < 0.35} for _ in range(6)]
        first, later = chance.choices(range(4), k=4), chance.choices(range(4, 6), k=2)
        owners, _ = paired(suited, 6, first, later)
        served = list(owners.values())
        assert all(item in suited[group] for item, group in owners.items())
        assert all(served.count(group) <= (first + later).count(group) for group in served)
        assert len(served) == most(first + later, suited)
        assert sum(group < 4 for group in served) == most(first, suited)


def test_making_room_for_many_costs_no_square():
    suited = [range(4000), range(2000)]
    owners, calls = paired(suited, 4000, [0] * 2000 + [1] * 2000)
    assert len(owners) == 4000
    assert calls < 20_000
