"""Divide suites into shards of like duration, and order them by how long they take."""

import heapq
import math
import os
from collections.abc import Mapping, Sequence

from cctr.model.plan import Suite

# What is never split: a suite's name, with the name of a file if all its files are independent.
Piece = tuple[str, str]


def longest_first(suites: Sequence[Suite], seconds: Mapping[Piece, float]) -> list[Suite]:
    """The suites, the slowest first."""
    totals = dict.fromkeys((suite.name for suite in suites), 0.0)
    for (name, _), weight in _weights(suites, seconds).items():
        totals[name] += weight
    return sorted(suites, key=lambda suite: (-totals[suite.name], os.fsencode(suite.directory)))


def share(
    suites: Sequence[Suite], seconds: Mapping[Piece, float], number: int, count: int
) -> list[Suite]:
    """The suites of shard `number`, from 1, in the order given."""
    weights = _weights(suites, seconds)
    loads = [(0.0, 0, shard) for shard in range(1, min(count, len(weights)) + 1)]
    chosen = set()
    for piece in sorted(weights, key=lambda piece: -weights[piece]):
        load, size, shard = loads[0]
        heapq.heapreplace(loads, (load + weights[piece], size + 1, shard))
        if shard == number:
            chosen.add(piece)
    mine = []
    for suite in suites:
        files = tuple(f for f in suite.files if (suite.name, os.path.basename(f.path)) in chosen)
        if files or (suite.name, "") in chosen:
            mine.append(suite._replace(files=files or suite.files))
    return mine


def _weights(suites: Sequence[Suite], seconds: Mapping[Piece, float]) -> dict[Piece, float]:
    """The seconds that each piece should take. An untimed case counts as an average one."""
    sizes: dict[Piece, int] = {}
    # Ties go by this order. The name of the topmost suite is that of the clone's directory.
    for suite in sorted(suites, key=lambda suite: os.fsencode(suite.directory)):
        if suite.files and all(file.independent for file in suite.files):
            sizes |= {(suite.name, os.path.basename(f.path)): len(f.cases) for f in suite.files}
        else:
            sizes[suite.name, ""] = sum(len(file.cases) for file in suite.all_files())
    timed = sizes.keys() & seconds.keys()
    cases = sum(sizes[piece] for piece in timed)
    per_case = math.fsum(seconds[piece] for piece in timed) / cases if cases else 1.0
    return {piece: seconds.get(piece, size * per_case) for piece, size in sizes.items()}
