"""Find each `! command` whose status is lost, since `set -e` passes over it."""

import re
from collections.abc import Iterator

from cctr.syntax.shell import Script, Statement, read


def negations(text: str) -> list[int]:
    """The offset of each such `!`."""
    if "!" not in text:
        return []
    script = read(text)
    turn_off = {
        call.start
        for call in script.calls_of("set")
        if re.search(r"\+\w*e|\+o errexit", " ".join(word.text for word in call.arguments))
    }
    return list(_lost(script, script.statements, turn_off, last_counts=True))


def _lost(
    script: Script, body: list[Statement], turn_off: set[int], last_counts: bool
) -> Iterator[int]:
    """`turn_off` holds the offset of each `set +e`."""
    for number, statement in enumerate(body, 1):
        if statement.start in turn_off:
            return
        # Before `&&` or `||`, a pipeline is a condition.
        pipeline = statement.pipelines[-1]
        if not (pipeline.is_negated or pipeline.bodies):
            continue
        counts = statement.in_background or (
            last_counts if number == len(body) else _reads_status(script, body[number])
        )
        if pipeline.is_negated:
            yield from () if counts else [pipeline.start]
            continue
        for role, inner in pipeline.bodies:
            # A function, a subshell or a part of a pipe fails with its last statement.
            is_passed_on = counts or role != "branch" or pipeline.commands > 1
            if role != "condition":
                yield from _lost(script, inner, turn_off, is_passed_on and role != "loop")


def _reads_status(script: Script, statement: Statement) -> bool:
    return script.text[statement.start : statement.end] in ("exit", "return") or any(
        name in ("?", "PIPESTATUS") and statement.start <= offset < statement.end
        for name, offset in script.expansions
    )
