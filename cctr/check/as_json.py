"""Compare an output with its block under `%json`."""

import re
from typing import Any

from cctr.check.context import Context, Miss, miss
from cctr.check.json_match import Comparison
from cctr.check.text import Compared, compare_status
from cctr.check.values import parse_json
from cctr.directives.comparing import JSON, UNORDERED
from cctr.model.observation import Cause, Observation
from cctr.model.plan import Case
from cctr.syntax.block import parse_json_block
from cctr.syntax.literals import STRING

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def written_json(observation: Observation) -> Any:
    """The output's value. Raises ValueError if it has none.

    A command may colour its JSON, but what stands within its strings counts as it was written.
    """
    text = observation.written
    if observation.styled is None:
        return parse_json(text)
    text = _COLOUR.sub("", text)
    try:
        return parse_json(text)
    except ValueError:
        if any(map(_CONTROL.search, re.findall(STRING, text))):
            raise
    return parse_json(observation.output)


def compare(case: Case, observation: Observation, context: Context) -> Compared:
    line, body = observation.split(case.block)
    status = compare_status(line, observation, context) if line else Compared({})
    # A request that succeeded in another way may still have made what its body names.
    if body is None or (status.miss and not observation.is_success):
        return status
    try:
        actual = written_json(observation)
    except ValueError as error:
        return Compared({}, status.miss or miss(Cause.TEXT, f"the output is not JSON: {error}"))
    comparison = Comparison(context, case.settings[JSON] == "subset", case.settings[UNORDERED])
    is_plain = body and all(isinstance(part, str) for part in body)
    if body and not (is_plain and comparison.is_same(parse_json_block(body), actual)):
        comparison.compare(parse_json_block(body), actual)
    failure = Miss(Cause.TEXT, comparison.explain) if comparison.differences else None
    return Compared(status.captures | comparison.captures, status.miss or failure)
