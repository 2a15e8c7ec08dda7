"""Find each `! command` whose status is lost, since `set -e` passes over it."""

import re
from collections.abc import Iterator

from cctr.syntax.shell import Statement, statements

_TURNS_OFF = re.compile(r"set\s.*?(?:\+\w*e|\+o\s+errexit)")
_READS_STATUS = re.compile(r"\$\{?\?|PIPESTATUS|\A(?:exit|return)\Z")


def negations(script: str) -> list[int]:
    """The offset of each such `!`."""
    if not re.search(r"!\s", script):
        return []
    return list(_lost(script, statements(script), last_counts=True))


def _lost(script: str, body: list[Statement], last_counts: bool) -> Iterator[int]:
    texts = [script[statement.start : statement.end] for statement in body]
    for number, statement in enumerate(body, 1):
        if _TURNS_OFF.match(texts[number - 1]):
            return
        # Before `&&` or `||`, a pipeline is a condition.
        pipeline = statement.pipelines[-1]
        counts = statement.in_background or (
            last_counts if number == len(body) else bool(_READS_STATUS.search(texts[number]))
        )
        if pipeline.is_negated:
            yield from () if counts else [pipeline.start]
            continue
        for role, inner in pipeline.bodies:
            # A function, a subshell or a part of a pipe fails with its last statement.
            is_passed_on = counts or role != "branch" or pipeline.commands > 1
            if role != "condition":
                yield from _lost(script, inner, is_passed_on and role != "loop")
