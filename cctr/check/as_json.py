"""Compare an output with its block under `%json`."""

import re
from typing import Any

from cctr.check.context import Context, Miss, miss
from cctr.check.json_match import Comparison
from cctr.check.text import Compared, compare_lines
from cctr.check.values import UNSEEN, parse_json
from cctr.directives.comparing import JSON, UNORDERED
from cctr.model.document import Block
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Case
from cctr.syntax.json_block import parse_json_block, split_status

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def written_json(observation: Observation) -> Any:
    """The output's value. Raises ValueError if it has none.

    A command may colour its JSON, but what stands within its strings counts as it was written.
    """
    text = observation.written
    if observation.head or observation.body is None:
        return parse_json(text)
    try:
        return parse_json(_COLOUR.sub("", text))
    except ValueError:
        return parse_json(text if UNSEEN.search(text) else observation.output)


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    body: Block | None = case.block
    status = Compared({})
    if observation.head:
        line, body = split_status(case.block)
        if line:
            status = compare_lines(line, str(observation.head), context)
        # A request that succeeded in another way may still have made what its body names.
        if not body or (status.miss and not 200 <= observation.head < 300):
            return status
    try:
        actual = written_json(observation)
    except ValueError as error:
        return Compared({}, status.miss or miss(Cause.TEXT, f"the output is not JSON: {error}"))
    comparison = Comparison(context, case.settings[JSON] == "subset", case.settings[UNORDERED])
    if body:
        comparison.compare(parse_json_block(body), actual)
    failure = Miss(Cause.TEXT, comparison.explain) if comparison.differences else None
    return Compared(status.captures | comparison.captures, status.miss or failure)
