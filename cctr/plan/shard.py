"""Share suites out among machines, the same way on each."""

import heapq
import math
import os
from collections.abc import Mapping, Sequence

from cctr.model.plan import Suite


def longest_first(suites: Sequence[Suite], seconds: Mapping[str, float]) -> list[Suite]:
    return [suite for _, suite in _weighed(suites, seconds)]


def share(
    suites: Sequence[Suite], seconds: Mapping[str, float], number: int, count: int
) -> list[Suite]:
    """The suites of shard `number`, from 1, in the order given. `seconds` go by suite name."""
    loads = [(0.0, 0, shard) for shard in range(1, min(count, len(suites)) + 1)]
    chosen = set()
    for weight, suite in _weighed(suites, seconds):
        load, size, shard = loads[0]
        heapq.heapreplace(loads, (load + weight, size + 1, shard))
        if shard == number:
            chosen.add(suite.name)
    return [suite for suite in suites if suite.name in chosen]


def _weighed(suites: Sequence[Suite], seconds: Mapping[str, float]) -> list[tuple[float, Suite]]:
    """The heaviest first. A case that was never timed weighs what the timed ones do on average."""
    sizes = {suite.name: sum(len(file.cases) for file in suite.all_files()) for suite in suites}
    timed = sizes.keys() & seconds.keys()
    cases = sum(sizes[name] for name in timed)
    per_case = math.fsum(seconds[name] for name in timed) / cases if cases else 1.0
    weighed = [(seconds.get(suite.name, sizes[suite.name] * per_case), suite) for suite in suites]
    # Not by name, which for the topmost suite is that of the clone's directory.
    return sorted(weighed, key=lambda pair: (-pair[0], os.fsencode(pair[1].directory)))
